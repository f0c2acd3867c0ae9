// Finding one's way in the timeline, in exported reports of real traces.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { report } from '../../service/report/report.ts';
import { describeNeeding, ROOT } from '../support/needs.ts';
import { copyAsRanks } from '../support/ranks.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';
import { openReport, type OpenPage } from './browser.ts';
import { drawnWindow, pressAtOnce, runSql, see, showTab } from './workspace.ts';

/** Opens a fixture's report for the tests of one `describe`. `start` shows its timeline afresh. */
function inReport(fixture: string | (() => string), options = {}) {
  let opened: OpenPage;
  beforeAll(async () => {
    const file = path.join(temporaryFolder(), 'report.html');
    await report([typeof fixture === 'string' ? path.join(FIXTURES, fixture) : fixture()], file, options);
    opened = await openReport(file);
    await opened.page.getByRole('tab').first().waitFor();
  });
  afterAll(async () => {
    await opened.close();
    expect(opened.errors).toEqual([]);
  });
  return async function start(address = 'tab=timeline&device=0:0&curve=site'): Promise<Page> {
    const { page } = opened;
    await page.mouse.move(0, 0);
    await page.evaluate((hash) => {
      (document.activeElement as HTMLElement).blur();
      history.replaceState(null, '', `#${hash}`);
      dispatchEvent(new HashChangeEvent('hashchange'));
    }, address);
    await drawnWindow(page);
    return page;
  };
}

const lanes = (page: Page) => page.getByRole('application', { name: 'Lanes' });
const instant = (page: Page) => page.getByRole('slider', { name: 'Instant' });
const selection = (page: Page) => page.getByRole('complementary', { name: 'Selection' });
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const matches = (page: Page) => page.getByRole('status', { name: 'Matches' });
const search = (page: Page) => page.getByRole('searchbox', { name: 'Search' });

/** Whether an element shows all of its text. */
const isWhole = (text: Locator) => text.evaluate((element) => element.scrollWidth <= element.clientWidth);

async function instantX(page: Page): Promise<number> {
  const { x, width } = (await instant(page).boundingBox())!;
  return x + width / 2;
}

describeNeeding('chromium', 'the timeline', () => {
  describe('of a snapshot that leaks', () => {
    const start = inReport('traces/pytorch/leak.pickle', {
      compare: path.join(FIXTURES, 'traces/pytorch/plain.pickle'),
    });

    it('lays two runs over each other', async () => {
      const page = await start();
      await showTab(page, 'Compare');
      await see(page.getByRole('img', { name: 'Memory in use in both runs' }).locator('path')).toHaveCount(2);
      await see(page.getByText('After: leak.pickle, peak 1003 MiB')).toBeVisible();
    });

    it('gives every step room, until idle time is unfolded', async () => {
      const page = await start();
      expect((await button(page, 'Step 3').boundingBox())!.width).toBeGreaterThan(150);
      await page.keyboard.press('i');
      await see(button(page, 'Step 3')).toHaveCount(0);
    });

    it('goes from step to step, with the instant at each one’s peak', async () => {
      const page = await start();
      for (const [key, step] of [
        ['n', 1],
        ['n', 2],
        ['n', 3],
        ['b', 2],
      ] as const) {
        await page.keyboard.press(key);
        await see.poll(async () => (await button(page, `Step ${step}`).boundingBox())!.width).toBeGreaterThan(1000);
      }
      await see(instant(page)).toHaveText('19.731845 s');
    });

    it('stacks the curve by call site or by role', async () => {
      const page = await start();
      await see(page.getByRole('list', { name: 'Bands' })).toContainText('train.py:57');
      await page.getByLabel('Stack the curve by').selectOption('Role');
      await see(page.getByRole('list', { name: 'Bands' })).toContainText('optimizer');
    });

    it('gives a role the colour that Explain does', async () => {
      const page = await start('tab=timeline&curve=role');
      const colourIn = (entry: Locator) =>
        entry.locator('.swatch').evaluate((swatch) => getComputedStyle(swatch).backgroundColor);
      const band = await colourIn(page.getByRole('listitem').filter({ hasText: 'optimizer' }));
      await showTab(page, 'Explain');
      expect(await colourIn(page.getByRole('region', { name: 'Peak' }).getByText('Optimizer', { exact: true }))).toBe(
        band,
      );
    });

    it('shows no part of a time beside the instant', async () => {
      const page = await start();
      const label = page.locator('.ruler text').nth(3);
      const { x, y, width } = (await label.boundingBox())!;
      await page.mouse.click(x + width + 20, y + 4);
      await see(label).toBeHidden();
    });

    it('draws the peak over the instant’s line', async () => {
      const page = await start();
      const x = (await instantX(page)) - (await lanes(page).boundingBox())!.x;
      const coloured = () =>
        lanes(page).evaluate((canvas: HTMLCanvasElement, x) => {
          const { data } = canvas.getContext('2d')!.getImageData(Math.round(x), 0, 1, canvas.height);
          return data.filter((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 40).length / canvas.height;
        }, x);
      await see.poll(coloured).toBeGreaterThan(0.5);
    });

    it('zooms about the instant, and all the way out of addresses too', async () => {
      const page = await start('tab=timeline&bytes=1:0-1048576');
      const before = await instantX(page);
      for (const key of 'www') await page.keyboard.press(key);
      expect((await drawnWindow(page)).span).toBeLessThan(1e9);
      expect(await instantX(page)).toBeCloseTo(before, 0);
      await see(page.getByTitle('Show the whole lane')).toBeVisible();
      for (const key of 'ssss') await page.keyboard.press(key);
      await see(page.getByTitle('Show the whole lane')).toHaveCount(0);
    });

    it('picks blocks with the arrow keys', async () => {
      const page = await start();
      await lanes(page).press('ArrowDown');
      await see(selection(page)).toContainText('128 MiB');
      const address = await selection(page).locator('dd code').textContent();
      await drawnWindow(page);
      await lanes(page).press('ArrowUp');
      await see(selection(page).locator('dd code')).not.toHaveText(address!);
    });

    it('applies no part of a size that it rejects', async () => {
      const page = await start();
      await button(page, 'Filter').click();
      await page.getByLabel('Smallest size').pressSequentially('64 MiB');
      await see(button(page, 'Clear filter')).toBeVisible();
      await page.getByLabel('Smallest size').pressSequentially('x');
      await see(page.getByText('"64 MiBx" is not a size')).toBeVisible();
      await see(button(page, 'Clear filter')).toHaveCount(0);
      await page.keyboard.press('Escape');
    });

    it('comes back from its address as it was left', async () => {
      const page = await start();
      await search(page).fill(' step  train.py:57');
      await search(page).press('Enter');
      await see(selection(page)).toContainText('64 MiB');
      await button(page, 'Step 3').click();
      await button(page, 'GPU 0').click();
      await page.getByRole('tab', { name: 'Memory' }).first().click();
      await button(page, 'GPU 0').click();
      const { from, to } = await drawnWindow(page);
      await see(page).toHaveURL(/tab=memory.*-0:0/);
      await page.reload();
      expect(await drawnWindow(page)).toMatchObject({ from: expect.closeTo(from, -1), to: expect.closeTo(to, -1) });
      await see(page.getByRole('tab', { name: 'Memory' }).first()).toHaveAttribute('aria-selected', 'true');
      await see(search(page)).toHaveValue(' step  train.py:57');
      await see(selection(page)).toContainText('64 MiB');
      await see(button(page, 'GPU 0')).toHaveAttribute('aria-expanded', 'false');
    });

    it('drops what an address has that the trace does not', async () => {
      const page = await start(
        'tab=timeline&window=9-3&device=7:7&instant=x&select=block:-1&site=[&pin=lane:99&bytes=9:1-2&kinds=z&curve=z',
      );
      expect((await drawnWindow(page)).from).toBe(0);
      await see(page.getByRole('alert').or(selection(page)).or(button(page, 'Clear filter'))).toHaveCount(0);
    });
  });

  describe('of a recording', () => {
    const start = inReport('recordings/train.prefetch');

    it('snaps to the peak beside its mark, and opens Memory there', async () => {
      const page = await start();
      const [x, peak] = [await instantX(page), await instant(page).textContent()];
      const y = (await button(page, 'GPU 0').boundingBox())!.y + 30;
      await page.mouse.click(x - 200, y);
      await see(instant(page)).not.toHaveText(peak!);
      await see(page.getByRole('tooltip')).toContainText(`at ${await instant(page).textContent()}`);
      await page.mouse.move(x + 4, y);
      await see(page.getByRole('tooltip')).toContainText(new RegExp(`at its peak, ${peak}.*Allocated811 MiB`));
      await page.mouse.dblclick(x + 4, y);
      await see(
        page.getByRole('region', { name: 'Memory' }).getByRole('button', { name: 'Peak', exact: true }),
      ).toHaveAttribute('aria-pressed', 'true');
    });

    it.each(['aten::linear', 'multi_tensor_apply_kernel', 'pinned'])('finds %s', async (text) => {
      const page = await start();
      await search(page).fill(text);
      await search(page).press('Enter');
      await search(page).press('Enter');
      await see(matches(page)).toHaveText(/^2 of \d+$/);
      await see(selection(page)).toContainText(text, { ignoreCase: true });
    });

    it('counts keys that come faster than their answers', async () => {
      const page = await start();
      await search(page).fill('aten::linear');
      await pressAtOnce(search(page), ['Enter', 'Enter', 'Enter']);
      await see(matches(page)).toHaveText(/^3 of \d+$/);
    });

    it('lets no late answer undo a later key', async () => {
      const page = await start();
      const peak = await instant(page).textContent();
      await page.keyboard.press('n');
      await see(instant(page)).not.toHaveText(peak!);
      await pressAtOnce(lanes(page), ['0', 'n', 'p']);
      await see(instant(page)).toHaveText(peak!);
      await drawnWindow(page);
      await see(instant(page)).toHaveText(peak!);
    });

    it('calls a stream what the program does', async () => {
      await see((await start()).getByRole('group', { name: 'side (stream 1)' })).toBeVisible();
    });
  });

  describe('of a recording with advice, in a narrow window', () => {
    const start = inReport('recordings/gpt2_activation_offload');

    it('starts with the whole trace, under one length, although Findings had zoomed', async () => {
      const page = await start('');
      await page.setViewportSize({ width: 1100, height: 640 });
      await showTab(page, 'Timeline');
      const whole = await page.getByText('Whole trace').textContent();
      await see(page.getByText('in view')).toHaveText(`${whole!.replace('Whole trace, ', '')} in view`);
    });

    it('names a stream that only a hook of the backward pass uses', async () => {
      await see((await start()).getByRole('group', { name: 'upload (stream 2)' })).toBeAttached();
    });

    it('leaves the curve its room, and gives the whole legend on request', async () => {
      const page = await start('tab=memory&device=0:0&curve=site');
      await page.setViewportSize({ width: 760, height: 640 });
      await see.poll(async () => (await lanes(page).boundingBox())!.width).toBeLessThan(600);
      expect((await lanes(page).boundingBox())!.height).toBeGreaterThanOrEqual(72);
      const lastBand = page.getByRole('list', { name: 'Bands' }).getByRole('listitem').last();
      await see(lastBand).not.toBeInViewport();
      await button(page, 'Whole legend').click();
      await see(lastBand).toBeInViewport();
    });

    it('keeps the line number of a name that it cuts short', async () => {
      const page = await start('tab=memory');
      await page.setViewportSize({ width: 760, height: 640 });
      const place = page
        .getByRole('region', { name: 'Largest holders' })
        .locator('.fitted')
        .filter({ hasText: 'gpt2_act' })
        .first();
      await see.poll(() => isWhole(place.locator('.ellipsis'))).toBe(false);
      await place.scrollIntoViewIfNeeded();
      await see(place).toBeInViewport({ ratio: 0.9 });
      await see(place.locator('.ellipsis')).not.toContainText(':');
    });
  });

  describe('of a race', () => {
    const start = inReport('recordings/torch_side_reader.bad');

    it('names the stream in the diagram', async () => {
      const page = await start('tab=findings&finding=1');
      await see(page.getByRole('img', { name: 'Finding diagram' })).toContainText('side (stream 2) waits');
    });

    it('finds a call by the line that the finding prints for it', async () => {
      const page = await start('tab=findings&finding=1');
      const line = await page.getByRole('article', { name: 'Finding' }).locator('.location').first().textContent();
      await search(page).fill(line!);
      await see(matches(page)).toHaveAttribute('title', /, [1-9]\d* calls?,/);
    });

    it('leads from a block that waited to what released it', async () => {
      const page = await start();
      await runSql(page, 'SELECT id AS block_id FROM blocks WHERE reusable_ns - free_ns > 1000 AND size > 1e6 LIMIT 1');
      await page.getByRole('table').getByRole('button').click();
      await selection(page).getByRole('region', { name: 'Released by' }).getByRole('button').click();
      await see(selection(page)).toContainText(/cuEventQuery.*Waits forside/);
    });
  });

  describe('of two ranks', () => {
    const start = inReport('recordings/two_ranks');

    it('starts with each folded, and its reserved peak in its label', async () => {
      const page = await start();
      for (const rank of ['rank 0', 'rank 1']) {
        await see(button(page, rank)).toHaveAttribute('aria-expanded', 'false');
        await see(button(page, rank).locator('..')).toContainText(/Reserved \d/);
      }
    });

    it('hides empty streams, and any lane on request', async () => {
      const page = await start('tab=timeline&open=process:0');
      const lane = page.getByRole('group', { name: 'default stream' });
      await see(page.getByRole('group', { name: 'stream 3', exact: true })).toHaveCount(0);
      await lane.getByRole('button', { name: 'Hide lane' }).click();
      await see(lane).toHaveCount(0);
      await page.getByRole('button', { name: /Show \d+ hidden lanes/ }).click();
      await see(lane.or(page.getByRole('group', { name: 'stream 3', exact: true }))).toHaveCount(2);
    });

    it('keeps a pinned lane and the rank’s name in sight, and takes the peak of the rank in view', async () => {
      const page = await start('tab=timeline&device=0:0&open=process:0,process:1');
      await page.setViewportSize({ width: 1440, height: 520 });
      const peak = await instant(page).textContent();
      const lane = page.getByRole('group', { name: 'default stream' }).first();
      await lane.getByRole('button', { name: 'Pin lane to the top' }).click();
      await lanes(page).hover();
      await page.mouse.wheel(0, 5000);
      await see(instant(page)).not.toHaveText(peak!);
      await see(
        page.getByRole('button', { name: /^rank \d$/ }).and(page.locator('[aria-current=true]')),
      ).toBeInViewport();
      await see(lane).toContainText('rank');
      await see(lane).toBeInViewport();
    });
  });

  describe('of more ranks than fit', () => {
    const start = inReport(() => {
      const folder = temporaryFolder();
      copyAsRanks(path.join(ROOT, 'test/agent/fixtures/training-v1'), folder, [100, 101, 102, 103, 104, 105]);
      return folder;
    });

    it('lists no bands until a curve is stacked, and shows an open rank’s whole name', async () => {
      const page = await start();
      await page.setViewportSize({ width: 1440, height: 440 });
      const bands = page.getByRole('list', { name: 'Bands' });
      await see(bands).toContainText('Unfold a row');
      await button(page, 'rank 100').click();
      await see(bands).toContainText('train.py:53');
      expect(await isWhole(button(page, 'rank 100').getByText('rank 100'))).toBe(true);
      await see(button(page, 'rank 100').getByText('GiB')).toBeInViewport({ ratio: 0.99 });
      await page.mouse.wheel(0, 300);
      await see(button(page, 'Host memory')).toHaveAttribute('aria-expanded', 'false');
    });
  });

  describe('of a profile without addresses', () => {
    const start = inReport(() => {
      const file = path.join(temporaryFolder(), 'old.pt.trace.json');
      const thread = { pid: 1, tid: 1 };
      const traceEvents = [7, 8].flatMap((step) => [
        { ...thread, ph: 'X', cat: 'user_annotation', name: `ProfilerStep#${step}`, ts: 1000 * step, dur: 900 },
        ...[512, -512].map((Bytes, index) => ({
          ...thread,
          ph: 'i',
          name: '[memory]',
          ts: 1000 * step + 100 + 400 * index,
          args: { 'Device Type': 1, 'Device Id': 0, Bytes },
        })),
      ]);
      writeFileSync(file, JSON.stringify({ schemaVersion: 1, traceEvents }));
      return file;
    });

    it('takes the profiler’s steps', async () => {
      const page = await start('tab=timeline&idle=shown');
      await button(page, 'Step 2').click();
      expect((await drawnWindow(page)).span).toSatisfy((span: number) => span > 900e3 && span < 1000e3);
    });
  });

  describe('of a profiler trace', () => {
    const start = inReport('traces/kineto/prefetch.pt.trace.json.gz');

    it('finds a kernel, and says when it was queued and when it ran', async () => {
      const page = await start();
      await see(page.getByTitle('Operators of thread 669')).toBeVisible();
      await search(page).fill('cunn_SoftMaxForward');
      await search(page).press('Enter');
      await see(matches(page)).toHaveText('1 of 3');
      // The lanes scroll to the match a frame later.
      await see(async () => {
        await drawnWindow(page);
        const [row, plot] = [
          await page.getByText('GPU time · stream 7').boundingBox(),
          await lanes(page).boundingBox(),
        ];
        await page.mouse.move(plot!.x + plot!.width / 2, row!.y + 6);
        expect((await page.getByRole('tooltip').allTextContents()).join()).toMatch(
          /cunn_SoftMaxForward.*Starts.*Queued.* before/,
        );
      }).toPass({ timeout: 30_000 });
    });
  });
});
