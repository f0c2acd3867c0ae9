import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { beforeAll, describe, expect, it } from 'vitest';
import { report } from '../../service/report/report.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import type { ReportOptions } from '../../service/report/write-report.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { describeNeeding } from '../support/needs.ts';
import { randomRun } from '../support/random-run.ts';
import { reportParts } from '../support/stored-bytes.ts';
import { FIXTURES, temporaryFolder, traceFromEvents, traceFromFiles, traceFromProcesses } from '../support/traces.ts';
import { openReport } from './browser.ts';
import { race } from './race.ts';
import { drawnWindow, see, showTab } from './workspace.ts';

/** Writes a report and takes it apart again. */
async function unpackedReport(trace: string, options: ReportOptions = {}) {
  const folder = temporaryFolder();
  const file = path.join(folder, 'report.html');
  const written = await report([trace], file, options);
  const { page, database, insights } = reportParts(file);
  writeFileSync(path.join(folder, 'copy.memlane'), database);
  const { source } = await traceFromFiles(path.join(folder, 'copy.memlane'));
  const everything = [page, database, insights].join();
  return { ...written, file, source, everything, insights: JSON.parse(insights) };
}

describe('stripping', () => {
  const PLACES = [
    'amara',
    'Project X',
    'gpu-node-17',
    'corp.example',
    'hunter2',
    'datasets',
    'clientco',
    'private_pkg',
  ];
  const CODE = ['secret_weights', 'secret_stream', 'confidential', 'torch.full'];
  const database = path.join(temporaryFolder(), 'run.memlane');
  const found = (everything: string, words: string[]) => words.filter((word) => everything.includes(word));

  beforeAll(async () => {
    const host = 'gpu-node-17.corp.example';
    const info = { host, file: 'gpu-node-17-42-ab.mlog', command: 'python train.py --for hunter2' };
    const mentions = `# (/datasets/a/b.bin) C:\\Users\\clientco\\c.cu private_pkg/d.py cwd=/home/amara /home/amara/Project X (old)/e.py ${host}`;
    const { databasePath } = await traceFromProcesses([
      { info, events: race('/home/amara/Project X (old)/train.py', (text) => `${text} ${mentions}`) },
      { info, events: race('/home/amara/other/train.py', (text) => text.replace('2, out', '3, out')) },
    ]);
    await importTraces([databasePath], database, { title: 'torchrun train.py --for hunter2' });
    // Text that lingers outside Memlane's own rows.
    const db = new Database(database);
    db.exec(
      `CREATE TABLE mine AS SELECT 'amara confidential'; CREATE TABLE gone AS SELECT * FROM mine; DROP TABLE gone`,
    );
    db.close();
  });

  it('keeps everything unless asked', async () => {
    const { everything } = await unpackedReport(database);
    expect(found(everything, [...PLACES, ...CODE])).toEqual([...PLACES, ...CODE]);
  });

  it('removes folders, hosts and commands, and tells namesakes apart', async () => {
    const { everything, source } = await unpackedReport(database, { stripPaths: true });
    expect(found(everything, PLACES)).toEqual([]);
    const sites = (await source.findings()).map(({ earlier, edit }) => [
      earlier.site!.file,
      edit!.file,
      earlier.site!.source,
    ]);
    expect(sites).toEqual([
      ['train.py', 'train.py', expect.stringContaining('2, out')],
      ['(2)/train.py', '(2)/train.py', expect.stringContaining('3, out')],
    ]);
    const unseenFiles = (await source.ledger()).unseen.flatMap((entry) => entry.sites.map(({ frame }) => frame.file));
    expect(new Set(unseenFiles)).toEqual(new Set(['train.py', '(2)/train.py']));
  });

  it('removes source text, and the names that fixes took from it', async () => {
    const { everything, source } = await unpackedReport(database, { stripSource: true });
    expect(found(everything, CODE)).toEqual([]);
    const [finding] = await source.findings();
    expect(finding.edit).toMatchObject({ code: 'name1.record_stream(torch.cuda.current_stream())', line: 4 });
    expect(finding.fix).toContain('`wait_stream`');
  });

  it('leaves the names of operators, which only look like paths', async () => {
    const trace = await traceFromEvents(race('/a/b.py', (text) => `jit(step)/transpose/${text}`));
    const { source } = await unpackedReport(trace.databasePath, { stripPaths: true });
    expect((await source.findings())[0].earlier.operation).toBe('jit(step)/transpose/aten::mul');
  });
});

describe('a trace too large for its report', () => {
  const maxBytes = 2_000_000;
  let whole: OpenTrace;
  let reduced: Awaited<ReturnType<typeof unpackedReport>>;

  beforeAll(async () => {
    const { events } = randomRun({ seed: 1, steps: 60_000, work: 0.3 });
    whole = await traceFromProcesses([{ events }, { events: race('/app/train.py') }]);
    reduced = await unpackedReport(whole.databasePath, { maxBytes });
  });

  it('fits, and says what it left out', async () => {
    expect(reduced.bytes).toBeLessThanOrEqual(maxBytes);
    expect(reduced.omitted.join()).toMatch(/blocks and [\d,]+ operations appear only as an overview/);
    expect(await reduced.source.overview()).toEqual({ ...(await whole.source.overview()), omitted: reduced.omitted });
  });

  it('keeps every finding, with its blocks and what touched them', async () => {
    const findings = await whole.source.findings();
    expect(findings.length).toBeGreaterThan(0);
    expect(await reduced.source.findings()).toEqual(findings);
    expect(await reduced.source.ledger()).toEqual(await whole.source.ledger());
    for (const block of findings.flatMap(({ earlier, later }) => [earlier.block ?? [], later.block ?? []].flat())) {
      expect((await reduced.source.block(block.id))!.accesses).toEqual((await whole.source.block(block.id))!.accesses);
    }
  });

  it('keeps the peak, the curve and the explanations of the whole trace', async () => {
    const { devices, duration } = await whole.source.overview();
    const { process, device, peaks } = devices.find((each) => each.device === 0)!;
    const peak = { process, device, time: peaks.allocated!.time };
    expect(await reduced.source.addressMap(peak)).toEqual(await whole.source.addressMap(peak));
    const curve = await reduced.source.levels({ process, device, from: 0, to: duration, pixels: 500 });
    expect(Math.max(...curve.allocated)).toBe(peaks.allocated!.bytes);
    expect(reduced.insights.explanation).toEqual(await createInsights(whole.driver).explain());
  });

  describeNeeding('chromium', 'in a browser', () => {
    it('draws, and says what it left out', async () => {
      const { page, errors, close } = await openReport(reduced.file);
      try {
        await showTab(page, 'Timeline');
        await drawnWindow(page);
        await page.getByText('Reduced copy').click();
        await see(page.getByText(/appear only as an overview/).first()).toBeVisible();
        expect(errors).toEqual([]);
      } finally {
        await close();
      }
    });
  });
});

describe('the output', () => {
  const folder = temporaryFolder();
  const snapshot = path.join(FIXTURES, 'traces/pytorch/plain.pickle');

  it('replaces an earlier report, but no other file', async () => {
    const output = path.join(folder, 'out.html');
    await report([snapshot], output);
    expect((await report([snapshot], output)).omitted).toEqual([]);
    writeFileSync(output, 'my notes');
    await expect(report([snapshot], output)).rejects.toThrow(/out\.html: it exists and is not an HTML file/);
    expect(readFileSync(output, 'utf8')).toBe('my notes');
  });

  it('needs a folder that exists', () =>
    expect(report([snapshot], path.join(folder, 'no/out.html'))).rejects.toThrow(/its folder does not exist/));

  it('is not written for a bad trace', async () => {
    await expect(report([import.meta.filename], path.join(folder, 'bad.html'))).rejects.toThrow(/report\.test\.ts/);
    expect(existsSync(path.join(folder, 'bad.html'))).toBe(false);
  });
});
