// From an empty window to the guilty line, and on to a report of it.
import path from 'node:path';
import type { Page } from '@playwright/test';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../serve/server.ts';
import { describeNeeding, ROOT } from '../support/needs.ts';
import { temporaryFolder } from '../support/traces.ts';
import { openReport, openServed, type OpenPage } from './browser.ts';
import { launchApp, type RunningApp } from './launch.ts';
import { APP, drawnWindow, ENDLESS_SQL, runSql, see, selectSomeBlock, showTab } from './workspace.ts';

const RECORDING = path.join(ROOT, 'examples/transformers-offloaded-cache');

function itShowsTheTrace(where: string, page: () => Page) {
  it(`${where} shows the finding with its diagram, line and fix`, async () => {
    await showTab(page(), 'Findings');
    const finding = page().getByRole('article', { name: 'Finding' });
    await see(finding.getByRole('img', { name: 'Finding diagram' })).toBeVisible();
    await see(finding).toContainText(/cache_utils\.py:\d+/);
    await see(finding).toContainText('wait_stream');
  });

  it(`${where} zooms and pans`, async () => {
    await showTab(page(), 'Timeline');
    await page().keyboard.press('0');
    const whole = await drawnWindow(page());
    await page().getByRole('application', { name: 'Lanes' }).hover();
    await page().keyboard.down('Control');
    await page().mouse.wheel(0, -300);
    await page().keyboard.up('Control');
    await see.poll(async () => (await drawnWindow(page())).span).toBeLessThan(whole.span);
    const zoomed = await drawnWindow(page());
    await page().keyboard.press('d');
    expect((await drawnWindow(page())).from).toBeGreaterThan(zoomed.from);
  });

  it(`${where} selects a block`, async () => {
    await page().keyboard.press('0');
    await page().keyboard.press('Escape');
    await drawnWindow(page());
    await see(await selectSomeBlock(page())).toContainText(/0x[0-9a-f]+/);
  });

  it(`${where} keeps drawing while a query runs away, and answers the next`, async () => {
    await runSql(page(), ENDLESS_SQL);
    await showTab(page(), 'Timeline');
    const before = await drawnWindow(page());
    for (const key of 'www') await page().keyboard.press(key);
    expect((await drawnWindow(page())).span).toBeLessThan(before.span);
    await runSql(page(), "SELECT upper(kind) FROM findings WHERE kind = 'unsafe-reuse' LIMIT 1");
    await see(page().getByText('UNSAFE-REUSE', { exact: true }).first()).toBeVisible();
  });
}

function itFillsEveryView(where: string, opened: () => OpenPage) {
  it(`${where} fills every view without an outside request or an error`, async () => {
    for (const name of ['Memory', 'Address map', 'Blocks', 'Summary', 'Explain', 'What if', 'Compare']) {
      await showTab(opened().page, name);
      await see(opened().page.getByRole('alert')).toHaveCount(0);
    }
    expect(opened().requests).toEqual([]);
    expect(opened().errors).toEqual([]);
  });
}

describeNeeding([...APP, 'chromium'], 'a tour of the transformers race', () => {
  const output = path.join(temporaryFolder(), 'race.html');
  let app: RunningApp;
  let report: OpenPage;
  beforeAll(async () => void (app = await launchApp()));
  afterAll(() => Promise.all([app?.close(), report?.close()]));

  it('the app opens a folder of logs', async () => {
    await app.answerOpenDialog([RECORDING]);
    await app.page.getByRole('button', { name: 'Open folder…' }).click();
    await see(app.page.getByRole('tab', { name: 'Findings' })).toHaveAttribute('aria-selected', 'true');
  });

  itShowsTheTrace('the app', () => app.page);

  it('the app copies the fix', async () => {
    await showTab(app.page, 'Findings');
    await app.page.getByRole('button', { name: 'Copy fix' }).click();
    await see.poll(() => app.inMain(({ clipboard }) => clipboard.readText())).toContain('wait_stream');
  });

  it('the app copies a finding as an issue', async () => {
    await showTab(app.page, 'Findings');
    await app.page.getByRole('button', { name: 'Copy as issue' }).click();
    await see.poll(() => app.inMain(({ clipboard }) => clipboard.readText())).toContain('**Missing order:**');
  });

  it('the app follows its menus', async () => {
    await app.menu('show-summary');
    await see(app.page.getByRole('tab', { name: 'Summary' })).toHaveAttribute('aria-selected', 'true');
  });

  it('the app keeps its view through a reload', async () => {
    await see(app.page).toHaveURL(/#tab=summary/);
    await app.page.reload();
    await see(app.page.getByRole('tab', { name: 'Summary' })).toHaveAttribute('aria-selected', 'true');
  });

  it('the app exports a report', async () => {
    await app.answerSaveDialog(output);
    await app.menu('export');
    await app.page.getByRole('dialog').getByRole('button', { name: 'Export…' }).click();
    await see(app.page.getByText(`Wrote ${output}`)).toBeVisible();
    expect(app.errors).toEqual([]);
    report = await openReport(output);
  });

  itShowsTheTrace('the report', () => report.page);

  itFillsEveryView('the report', () => report);
});

describeNeeding('chromium', 'a tour of the same race, served', () => {
  let served: OpenPage;
  beforeAll(async () => void (served = await openServed((await startServer([RECORDING])).address.href)));
  afterAll(() => served?.close());

  itShowsTheTrace('the served page', () => served.page);
  itFillsEveryView('the served page', () => served);
});
