// A report agrees with the command line, and what is copied from it works.
import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import { afterAll, expect, it } from 'vitest';
import { formatBytes } from '../../analysis/units.ts';
import { report } from '../../service/report/report.ts';
import { summarise } from '../../service/summary.ts';
import { whatIf } from '../../service/whatif.ts';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES, temporaryFolder, traceFromEvents, traceFromProcesses } from '../support/traces.ts';
import { openReport, type OpenPage } from './browser.ts';
import { race } from './race.ts';
import { answered, runSql, see, showTab } from './workspace.ts';

const MIB = 2 ** 20;
const fixture = (name: string) => path.resolve(FIXTURES, name);
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

describeNeeding(['chromium'], 'a report', () => {
  let opened: OpenPage | undefined;
  afterAll(async () => {
    await opened?.close();
    expect(opened?.errors).toEqual([]);
  });

  async function show(trace: string, tab?: string): Promise<Page> {
    const file = path.join(temporaryFolder(), 'report.html');
    await report([fixture(trace)], file, {});
    if (opened) await opened.page.goto(pathToFileURL(file).href);
    opened ??= await openReport(file);
    await opened.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    if (tab) await showTab(opened.page, tab);
    return opened.page;
  }

  async function copy(page: Page, name: string): Promise<string> {
    const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
    await page.evaluate(() => navigator.clipboard.writeText('nothing'));
    await button(page, name).click();
    await see.poll(clipboard).not.toBe('nothing');
    return clipboard();
  }

  /** The status bar's count of the selection, which its list has to have too. */
  async function listSelection(page: Page): Promise<string> {
    await answered(page);
    await see(button(page, 'List its blocks')).toBeVisible();
    const [blocks] = /[\d,]+ blocks?/.exec(await page.locator('.flame-status').innerText())!;
    await button(page, 'List its blocks').click();
    await see(page.locator('.memory .legend')).toContainText(new RegExp(`^${blocks}:`));
    await showTab(page, 'Flame graph');
    return blocks;
  }

  it('gives the peak and its owners as `summary` does, and a selection follows the instant', async () => {
    const [gpu] = (await summarise([fixture('recordings/train.leak')])).devices;
    const page = await show('recordings/train.leak', 'Memory');
    const branch = (name: string) => page.getByRole('group', { name });
    await see(branch('Allocated').locator('summary')).toContainText(formatBytes(gpu!.peakAllocatedBytes!));
    await see(branch('Outside pools').locator('summary')).toContainText(formatBytes(gpu!.peakOutOfPoolBytes!));
    const { line, bytes, blocks } = gpu!.peakOwners[0]!;
    const row = branch('Allocated')
      .getByRole('listitem')
      .filter({ hasText: `train.py:${line}` });
    await see(row).toContainText(formatBytes(bytes));

    for (const choose of [
      row.getByRole('button').first(),
      page.getByRole('treeitem', { name: `train.py:${line},` }).first(),
    ]) {
      await button(page, 'End').click();
      await see(row).not.toContainText(formatBytes(bytes));
      await choose.click();
      await page.getByRole('region', { name: 'Memory' }).getByRole('button', { name: 'Peak' }).click();
      await see(page.locator('.flame-status')).toContainText(formatBytes(bytes));
      expect(await listSelection(page)).toBe(`${blocks} blocks`);
    }
    await showTab(page, 'Address map');
    await see(page.locator('.address-totals')).toContainText(`${formatBytes(gpu!.peakOutOfPoolBytes!)} outside pools`);
    await showTab(page, 'Explain');
    await see(page.getByRole('note')).toContainText(`train.py:${line} first, with ${formatBytes(bytes)}`);
  });

  it('keeps the SQL console’s work, links ids and copies every column', async () => {
    const { page } = opened!;
    const query = 'SELECT b.id AS biggest, b.size AS n, b.line AS n FROM blocks b ORDER BY size DESC LIMIT 1; -- a;b';
    await runSql(page, 'SELECT 1; SELECT 2');
    await see(page.getByRole('tabpanel')).toContainText('one query at a time');
    await runSql(page, query);
    expect(Object.keys(JSON.parse(await copy(page, 'Copy JSON'))[0])).toEqual(['biggest', 'n', 'n:2']);

    const result = page.getByRole('table', { name: 'Query result' });
    await showTab(page, 'Summary');
    await showTab(page, 'SQL');
    await see(result).toContainText('biggest');
    await button(page, 'Lines that own the peak').click();
    await see(result).toContainText('train.py');
    await button(page, query).click();
    await see(page.getByRole('textbox', { name: 'SQL query' })).toHaveValue(query);
    await result.getByRole('button').click();
    await see(page.getByRole('complementary', { name: 'Selection' })).toContainText('MiB');
  });

  it('copies a setting that a shell and the form both take, and none against the verdict', async () => {
    const { page } = opened!;
    const conf = 'roundup_power2_divisions:[256:1,>:4]';
    const predicted = page.getByRole('region', { name: 'Predicted memory' });
    async function ask(settings: string, limit = '') {
      await page.getByLabel('Allocator settings').fill(settings);
      await page.getByLabel('Memory limit').fill(limit);
      await button(page, 'Replay').click();
    }
    await showTab(page, 'What if');
    await predicted.getByRole('radio').last().check();
    await see(button(page, 'Copy setting')).toHaveCount(0);

    await ask(conf);
    await see(predicted).toContainText(`With ${conf}`);
    const copied = await copy(page, 'Copy setting');
    const cwd = temporaryFolder();
    expect(execFileSync('sh', ['-c', `${copied} printenv PYTORCH_CUDA_ALLOC_CONF`], { cwd }).toString()).toBe(
      `${conf}\n`,
    );
    expect(readdirSync(cwd)).toEqual([]);
    await ask(`export ${copied}`, '8GiB');
    await see(predicted).toContainText(`With ${conf} under a limit of 8 GiB`);

    await ask('', '24');
    await see(page.getByRole('alert')).toContainText('do you mean 24GiB or 24MiB?');
    await ask('per_process_memory_fraction:0.004', '8GiB');
    await see(predicted).toContainText('the run is out of memory');
    await see(button(page, 'Copy setting')).toHaveCount(0);
  });

  it('gives a job one setting, and a selection follows the rank', async () => {
    const { together } = await whatIf([fixture('jobs/fits')], {});
    const page = await show('jobs/fits', 'What if');
    const ranks = page.getByRole('combobox', { name: 'Device' });
    for (const rank of [0, 1]) {
      await ranks.selectOption(`${rank}:0`);
      await see(page.locator('.insight-verdict')).toHaveText(together!.verdict.replaceAll('`', ''));
    }

    const events = race('/srv/train.py').filter(({ type }) => type !== 'range');
    await show((await traceFromProcesses([0, 1].map((rank) => ({ info: { rank }, events })))).databasePath, 'Memory');
    await page.getByRole('treeitem').last().click();
    await ranks.selectOption('1:0');
    expect(await listSelection(page)).toBe('1 block');
  });

  it('says why Explain puts another row first than `summary` does', async () => {
    const trace = 'recordings/fsdp2_explicit_prefetch';
    const { line, bytes } = (await summarise([fixture(trace)])).devices[0]!.peakOwners[0]!;
    const peak = (await show(trace, 'Explain')).getByRole('region', { name: 'Peak' });
    await see(peak.getByRole('row').nth(1)).toContainText('cuBLAS workspaces');
    await see(peak.getByRole('note')).toContainText(`prefetch.py:${line} first, with ${formatBytes(bytes)}`);
  });

  it('does not give the owners at an OOM as those of `summary`', async () => {
    const failure = (await show('jobs/dies', 'Explain')).getByRole('region', { name: 'Out of memory' });
    await see(failure.getByRole('note')).toContainText(/at that moment puts failing_rank.py:21 first, with 77 MiB/);
    await see(failure.getByRole('note')).not.toContainText('summary');
  });

  it('leads to the rank that ran out of memory, whichever was chosen', async () => {
    const page = await show('jobs/dies', 'Explain');
    for (const link of ['Out of memory', 'Explain why']) {
      await page.getByRole('combobox', { name: 'Device' }).selectOption('0:0');
      await showTab(page, 'Summary');
      await button(page, link).click();
      await see(page.getByRole('region', { name: 'Out of memory' })).toContainText('failing_rank.py:26');
    }
  });

  it('has the levels of a profile that starts mid-run in Memory too', async () => {
    const file = path.join(temporaryFolder(), 'late.pt.trace.json');
    const traceEvents = [1, 2].map((count) => ({
      ph: 'i',
      name: '[memory]',
      pid: 1,
      tid: 1,
      ts: 100 * count,
      args: {
        'Device Type': 1,
        'Device Id': 0,
        Addr: count * MIB,
        Bytes: MIB,
        'Total Allocated': (6 + count) * MIB,
        'Total Reserved': 20 * MIB,
      },
    }));
    writeFileSync(file, JSON.stringify({ schemaVersion: 1, traceEvents }));
    const page = await show(file, 'Memory');
    await see(page.getByRole('group', { name: 'Allocated' })).toContainText(
      /Allocated8 MiBNot described6 MiB75%.*2 MiB2 blocks · 25%/,
    );
    await showTab(page, 'Address map');
    await see(page.locator('.address-totals')).toContainText(/^20 MiB reserved.*holes between its blocks are unknown/);
  });

  it('opens a job’s log on its OOM, and finds no fault in its lack of blocks', async () => {
    const page = await show('traces/tracebacks/rich.log');
    await see(page.getByRole('region', { name: 'Out of memory' })).toContainText('512 MiB');
    await showTab(page, 'Compare');
    await see(page.getByText('No moments to compare')).toBeVisible();
    await see(page.getByRole('alert')).toHaveCount(0);
  });

  it('opens a log of several ranks on the one that `summary` names first', async () => {
    const file = path.join(temporaryFolder(), 'job.log');
    const failure = (rank: number) =>
      `[rank${rank}]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU ${rank} has a total ` +
      'capacity of 79.15 GiB of which 1.20 GiB is free. Including non-PyTorch memory, this process has 77.94 GiB ' +
      'memory in use. Of the allocated memory 66.10 GiB is allocated by PyTorch, and 10.30 GiB is reserved by ' +
      'PyTorch but unallocated.\n';
    writeFileSync(file, failure(1) + failure(3));
    const [first] = (await summarise([file])).job!.outOfMemory;
    await see((await show(file)).getByRole('combobox', { name: 'Device' })).toHaveValue(`${first!.processId}:1`);
  });

  it('keeps a call site clear of its bar, and a device on one line, in a narrow window', async () => {
    const page = await show('jobs/dies', 'Explain');
    const size = page.viewportSize()!;
    await page.setViewportSize({ ...size, width: 760 });
    const site = page.locator('.site').filter({ hasText: 'Backward' }).first();
    await see.poll(() => site.evaluate((cell) => cell.scrollWidth - cell.clientWidth)).toBeLessThanOrEqual(0);
    await showTab(page, 'Summary');
    expect((await button(page, 'rank 0 · GPU 0').boundingBox())!.height).toBeLessThan(24);
    await page.setViewportSize(size);
  });

  it('keeps each of the allocator’s settings on one line in a narrow window', async () => {
    const page = await show('recordings/train.oom', 'What if');
    const size = page.viewportSize()!;
    await page.setViewportSize({ ...size, width: 900 });
    const setting = page.getByRole('table').getByText('per_process_memory_fraction:0.03');
    expect((await setting.boundingBox())!.height).toBeLessThan(24);
    await page.setViewportSize(size);
  });

  it('explains a requested peak above the allocated one', async () => {
    const page = await show('recordings/torch_side_reader.good', 'Summary');
    await see(page.getByRole('region', { name: 'Peak memory' })).toContainText('16 MiB was pending free');
  });

  it('saves a finding with its count, whole lines and the library’s folders', async () => {
    const tail = `out=out) # ${'and more, '.repeat(20)}${'x'.repeat(150)} the end`;
    const events = race('/home/amara/vllm/worker/utils.py', (text) => text.replace('out=out)', tail));
    const page = await show((await traceFromEvents(events)).databasePath, 'Findings');
    // The picture's text can be read only before it is drawn.
    const drawn = await page.evaluateHandle(() => {
      const texts: string[] = [];
      const { serializeToString } = XMLSerializer.prototype;
      XMLSerializer.prototype.serializeToString = function (node) {
        texts.push(node.textContent!);
        return serializeToString.call(this, node);
      };
      return texts;
    });
    await Promise.all([page.waitForEvent('download'), button(page, 'Save image').click()]);
    const text = (await drawn.jsonValue()).join().replaceAll(' ', '');
    for (const part of ['Memlane saw this once', 'vllm/worker/utils.py:4', tail])
      expect(text).toContain(part.replaceAll(' ', ''));
    expect(text).not.toContain('amara');
  });

  it.each([
    ['good', 'No races in shared memory'],
    ['bad', '1 error'],
  ])('says what racecheck checked in a %s run', async (twin, verdict) => {
    const page = await show(`recordings/smem_async_race.${twin}`, 'Summary');
    const findings = page.getByRole('region', { name: 'Summary of findings' });
    await see(findings).toContainText(verdict);
    await see(findings).toContainText(/shared.memory/i);
    await see(findings).not.toContainText('neither');
  });
});
