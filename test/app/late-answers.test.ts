// What the user does while a query is unanswered, as over a slow tunnel or in a large trace.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { report } from '../../service/report/report.ts';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';
import { openReport, type OpenPage } from './browser.ts';
import { answered, drawnWindow, pressAtOnce, see, showTab } from './workspace.ts';

/** Keeps a report's queries from its workers until `act` has ended. */
async function whileUnanswered(page: Page, act: () => Promise<void>): Promise<void> {
  const hold = await page.evaluateHandle(() => {
    const { postMessage } = Worker.prototype;
    const held: (() => void)[] = [];
    Worker.prototype.postMessage = function (message) {
      held.push(() => postMessage.call(this, message));
    };
    return () => {
      Worker.prototype.postMessage = postMessage;
      for (const send of held) send();
    };
  });
  await act();
  await hold.evaluate((release) => release());
}

describeNeeding('chromium', 'while a query is unanswered', () => {
  const file = path.join(temporaryFolder(), 'report.html');
  let opened: OpenPage;
  let page: Page;
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const lanes = () => page.getByRole('application', { name: 'Lanes' });
  const search = () => page.getByRole('searchbox', { name: 'Search' });
  const matches = () => page.getByRole('status', { name: 'Matches' });
  const selection = () => page.getByRole('complementary', { name: 'Selection' });

  beforeAll(async () => {
    await report([path.join(FIXTURES, 'traces/pytorch/leak.pickle')], file, {});
    ({ page } = opened = await openReport(file));
  });
  beforeEach(async () => {
    await page.goto('about:blank');
    await page.goto(pathToFileURL(file).href);
    await drawnWindow(page);
    await see(button('Step 1')).toBeVisible();
  });
  afterAll(async () => {
    await opened.close();
    expect(opened.errors).toEqual([]);
  });

  it('End wins over an earlier step, whose zoom still arrives', async () => {
    await showTab(page, 'Memory');
    const whole = await drawnWindow(page);
    await whileUnanswered(page, async () => {
      await page.keyboard.press('n');
      await button('End').click();
    });
    await see.poll(async () => (await drawnWindow(page)).span).toBeLessThan(whole.span);
    await see(button('End')).toHaveAttribute('aria-pressed', 'true');
  });

  it('the whole trace wins over an earlier step, whose instant still arrives', async () => {
    const instant = page.getByRole('slider', { name: 'Instant' });
    const [whole, peak] = [await drawnWindow(page), await instant.textContent()];
    await whileUnanswered(page, () => pressAtOnce(lanes(), ['n', '0']));
    await see(instant).not.toHaveText(peak!);
    expect(await drawnWindow(page)).toEqual(whole);
  });

  it('a block that the user picks wins over an earlier match', async () => {
    await whileUnanswered(page, async () => {
      await search().fill('train.py:57');
      await search().press('Enter');
      await lanes().press('ArrowDown');
    });
    await see(matches()).toHaveText(/^1 of/);
    await answered(page);
    await see(selection()).toContainText('128 MiB');
  });

  it('the search box takes the key that follows its own', async () => {
    await showTab(page, 'Summary');
    const focused = await page.evaluate(() => {
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: '/', bubbles: true }));
      return document.activeElement!.ariaLabel;
    });
    expect(focused).toBe('Search');
  });

  it.each(['Flame graph', 'Address map', 'Blocks'])('%s fades the figures of another instant', async (view) => {
    await showTab(page, 'Memory');
    await showTab(page, view);
    const figures = page.locator('.memory .answer > *').first();
    await whileUnanswered(page, async () => {
      await button('End').click();
      await see(figures).toHaveCSS('opacity', '0.45');
    });
    await see(figures).toHaveCSS('opacity', '1');
  });

  it('What if takes a corrected question', async () => {
    await showTab(page, 'What if');
    await whileUnanswered(page, async () => {
      for (const limit of ['4GiB', '8GiB']) {
        await page.getByLabel('Memory limit').fill(limit);
        await page.keyboard.press('Enter');
      }
    });
    await answered(page);
    await see(page.getByRole('region', { name: 'Predicted memory' })).toContainText('limit of 8 GiB');
  });
});
