// Steps that work alike in the app and in a report.
import { expect as expectOnPage, type Locator, type Page } from '@playwright/test';
import { findOnPath, type Need } from '../support/needs.ts';

const hasDisplay = () => process.platform !== 'linux' || Boolean(process.env.DISPLAY || findOnPath('Xvfb'));
export const APP: Need[] = ['electron', { what: 'a display or Xvfb', met: hasDisplay }];

/** Playwright's assertions, which wait for the page. */
export const see = expectOnPage.configure({ timeout: 30_000 });

export const timeline = (page: Page) => page.getByTestId('timeline');

/** Waits until no view shows an earlier answer, or none. */
export const answered = (page: Page) => see(page.locator('[aria-busy=true]')).toHaveCount(0);

export async function showTab(page: Page, name: string): Promise<void> {
  await page.getByRole('tab', { name }).first().click();
  await answered(page);
}

/** The nanoseconds in view, once they are drawn. */
export async function drawnWindow(page: Page): Promise<{ from: number; to: number; span: number }> {
  await see(timeline(page)).toHaveAttribute('data-drawn', 'fresh');
  const [from, to] = (await timeline(page).getAttribute('data-window'))!.split(':').map(Number);
  return { from, to, span: to - from };
}

/** Within one task, so that no query is answered between two keys. */
export const pressAtOnce = (target: Locator, keys: string[]) =>
  target.evaluate((element, pressed) => {
    for (const key of pressed) element.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  }, keys);

/** Clicks down the timeline until it meets a block. */
export async function selectSomeBlock(page: Page) {
  const { x, y, width, height } = (await page.getByRole('application', { name: 'Lanes' }).boundingBox())!;
  const selection = page.getByRole('complementary', { name: 'Selection' });
  const showsBlock = selection.getByText('Block', { exact: true }).first();
  for (let down = height / 2; down < height && !(await showsBlock.isVisible()); down += 12) {
    await page.mouse.click(x + width * 0.65, y + down);
    // A click among small blocks zooms in.
    await drawnWindow(page);
  }
  return selection;
}

export async function runSql(page: Page, query: string): Promise<void> {
  await page.getByRole('tab', { name: 'SQL' }).click();
  await page.getByRole('textbox', { name: 'SQL query' }).fill(query);
  await page.getByRole('button', { name: 'Run' }).click();
}

export const ENDLESS_SQL = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
