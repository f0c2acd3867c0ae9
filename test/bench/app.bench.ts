// The real app at 10 thousand and 10 million events: reopening, panning and zooming, and the size of the report.
import { statSync } from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { median, quantile } from 'd3';
import { report } from '../../service/report/report.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { launchApp, type RunningApp } from '../app/launch.ts';
import { longSnapshot } from './long-snapshot.ts';

const SIZES = [10_000, 10_000_000];
const ROUNDS = 5;
/**
 * From the whole trace in to single blocks of the larger one and out again, panning on the way. The middle of the
 * smaller one is nearly idle and that of the larger is dense, which only works against the ratio.
 */
const KEYS = 'wwd'.repeat(12) + 'ssa'.repeat(12);

const drawn = (page: Page) => page.locator('[data-testid=timeline][data-drawn=fresh]').waitFor();

/** Milliseconds from asking for a database to its timeline being on screen. */
async function reopen({ page, answerOpenDialog }: RunningApp, database: string): Promise<number> {
  await answerOpenDialog([database]);
  const button = page.getByRole('button', { name: 'Open files…' });
  await button.evaluate((element) => element.addEventListener('click', () => performance.mark('asked')));
  // About the time that a person takes to pick a file.
  await page.waitForTimeout(1000);
  await button.click();
  await drawn(page);
  return page.evaluate(() => performance.measure('reopen', 'asked', 'memlane:first-paint').duration);
}

/** Milliseconds from each key press to a timeline that is drawn from the new window's own data. */
async function panAndZoom(page: Page): Promise<number[]> {
  await page.evaluate(() => performance.clearMeasures());
  for (const key of KEYS) {
    await page.keyboard.press(key);
    await drawn(page);
  }
  return page.evaluate(() => performance.getEntriesByName('memlane:window-drawn').map(({ duration }) => duration));
}

const folder = scratchFolder().path;
const traces = SIZES.map((events) => ({
  events,
  database: path.join(folder, `${events}.memlane`),
  reopens: [] as number[],
  moves: [] as number[],
  reportBytes: 0,
}));
for (const { events, database } of traces) await importTraces([longSnapshot(events)], database);

const app = await launchApp();
// The sizes take turns, so that a change in the machine's load touches both. The first round only warms up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const trace of traces) {
    const reopened = await reopen(app, trace.database);
    const moves = await panAndZoom(app.page);
    await app.menu('close-trace');
    if (round === 0) continue;
    trace.reopens.push(reopened);
    trace.moves.push(...moves);
  }
}
await app.close();

for (const trace of traces) {
  await report([trace.database], `${trace.database}.html`);
  trace.reportBytes = statSync(`${trace.database}.html`).size;
}

function row(name: string, unit: string, target: string, figure: (trace: (typeof traces)[number]) => number): string {
  const [small, large] = traces.map(figure);
  return `| ${name} | ${small.toFixed(1)} ${unit} | ${large.toFixed(1)} ${unit} | ${(large / small).toFixed(2)}× | ${target} |`;
}

console.log('| | 10 thousand events | 10 million events | Ratio | Target |\n|---|--:|--:|--:|---|');
console.log(row('Reopen to first paint, median', 'ms', 'at most 2×; aim 1 s', ({ reopens }) => median(reopens)!));
console.log(row('Pan or zoom, median', 'ms', '', ({ moves }) => median(moves)!));
console.log(row('Pan or zoom, 95th percentile', 'ms', 'at most 2×; aim 16 ms', ({ moves }) => quantile(moves, 0.95)!));
console.log(row('HTML report', 'MB', 'under 25 MB', ({ reportBytes }) => reportBytes / 1e6));
