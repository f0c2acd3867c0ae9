// An open question, in the app and in a report.
import path from 'node:path';
import type { Page } from '@playwright/test';
import { expect, it } from 'vitest';
import { report } from '../../service/report/report.ts';
import { BASE, MAIN, pointer, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { describeNeeding } from '../support/needs.ts';
import { temporaryFolder, traceFromEvents } from '../support/traces.ts';
import { openReport } from './browser.ts';
import { launchApp } from './launch.ts';
import { APP, see, showTab } from './workspace.ts';

async function doubtful({ race = false } = {}): Promise<string> {
  const s = new Scenario({ source: 'fill(a)\nuse(a)' });
  s.alloc(BASE);
  s.alloc(BASE + 1024n);
  s.at(1).work(MAIN, [write(BASE)]);
  s.at(2).work(SIDE, [pointer(BASE)]);
  s.work(MAIN, [write(BASE + 1024n)]);
  if (race) s.work(SIDE, [read(BASE + 1024n)]);
  return (await traceFromEvents(s.events)).databasePath;
}

const question = (page: Page) => page.getByRole('article', { name: 'Open question' });

describeNeeding([...APP, 'chromium'], 'an open question', () => {
  it('opens first in a report, whose verdict is not clean anywhere', async () => {
    const file = path.join(temporaryFolder(), 'report.html');
    await report([await doubtful()], file, {});
    const { page, errors, close } = await openReport(file);
    try {
      await see(question(page)).toContainText(/fill\(a\)[^]*use\(a\)[^]*unknown-extents main:1/);
      await page.getByRole('button', { name: 'Details' }).click();
      await see(page.getByRole('row', { name: /^guessed 1 / })).toBeVisible();
      await showTab(page, 'Summary');
      await see(page.getByRole('region', { name: 'Summary of findings' })).toContainText('1 open question');
      await see(page.getByText('No hazards')).toHaveCount(0);
      expect(errors).toEqual([]);
    } finally {
      await close();
    }
  });

  it('follows the findings in the app, and gives the line that accepts it', async () => {
    const { page, errors, inMain, close } = await launchApp({ traces: [await doubtful({ race: true })] });
    try {
      await see(page.getByRole('button', { name: '1 error, 1 open question' })).toBeVisible();
      await page.keyboard.press(']');
      await see(question(page).getByRole('button', { name: 'main:2' }).first()).toBeVisible();
      await page.getByRole('button', { name: 'Copy line' }).click();
      await see.poll(() => inMain(({ clipboard }) => clipboard.readText())).toBe('unknown-extents main:1');
      await page.keyboard.press(']');
      await see(page.getByRole('article', { name: 'Finding' })).toBeVisible();
      expect(errors).toEqual([]);
    } finally {
      await close();
    }
  });
});
