// The Explain, What if and Compare tabs in the real app.
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchApp, type RunningApp } from '../app/launch.ts';
import { APP, see, showTab } from '../app/workspace.ts';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES } from '../support/traces.ts';

describeNeeding(APP, 'a saving', () => {
  it('splits the peak, and leads to its blocks', async () => {
    const app = await launchApp({ traces: [path.join(FIXTURES, 'waste/held_logits.bad')] });
    const { page } = app;
    await showTab(page, 'Explain');
    const savings = page.getByRole('region', { name: 'Savings' });
    await see(savings).toContainText('Dead512 MiB');
    await savings.getByText('Show blocks').first().click();
    await see(page.getByRole('complementary', { name: 'Selection' })).toContainText('512 MiB');
    await app.close();
    expect(app.errors).toEqual([]);
  });
});

describeNeeding(APP, 'the insight tabs', () => {
  let app: RunningApp;
  beforeAll(async () => {
    app = await launchApp({ traces: [path.join(FIXTURES, 'traces/pytorch/oom.pickle')] });
  });
  afterAll(async () => {
    await app.close();
    expect(app.errors).toEqual([]);
  });

  it('replay what the user types, refuse a mistake in place, and remember the question', async () => {
    const { page } = app;
    await showTab(page, 'What if');
    await page.getByLabel('Memory limit').fill('lots');
    await page.keyboard.press('Enter');
    await see(page.getByRole('alert')).toContainText('not a size');
    await page.getByLabel('Memory limit').fill('4GiB');
    await page.keyboard.press('Enter');
    await see(page.getByRole('region', { name: 'Predicted memory' })).toContainText('now fits');
    await showTab(page, 'Summary');
    await showTab(page, 'What if');
    await see(page.getByLabel('Memory limit')).toHaveValue('4GiB');
  });

  it('compare a step with the end', async () => {
    const { page } = app;
    await showTab(page, 'Compare');
    await page.getByRole('combobox', { name: 'Before' }).selectOption('step');
    await page.getByRole('combobox', { name: 'After' }).selectOption('end');
    await see(page.getByRole('region', { name: 'Change by call site' })).toContainText('1.88 GiB more at train.py:101');
  });

  it('lead from the failure to a block that pins a segment', async () => {
    const { page } = app;
    await showTab(page, 'Explain');
    const failure = page.getByRole('region', { name: 'Out of memory' });
    await see(failure).toContainText('Per-process limit');
    await failure.getByTitle('Show this block').first().click();
    await see(page.getByRole('complementary', { name: 'Selection' })).toContainText('32 MiB');
  });
});
