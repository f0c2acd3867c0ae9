// No command loses a file, or output, in silence.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, linkSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { importTraces } from '../../service/import/import-traces.ts';
import { report } from '../../service/report/report.ts';
import { writeReport } from '../../service/report/write-report.ts';
import { CLI } from '../support/cli.ts';
import { describeNeeding } from '../support/needs.ts';
import { withSmallDisk } from '../support/small-disk.ts';
import { reportParts } from '../support/stored-bytes.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';

const SNAPSHOT = path.join(FIXTURES, 'traces/pytorch/plain.pickle');
const RACECHECK = path.join(FIXTURES, 'traces/sanitizer/racecheck-analysis.txt');
const LOG = path.join(FIXTURES, 'released/0.1.0/logs/vm-5476-1dd01093.mlog.gz');

function newPlace() {
  const folder = temporaryFolder();
  return { folder, at: (name: string) => path.join(folder, name) };
}

describe.each([
  ['import', importTraces],
  ['report', report],
])('%s', (_, write) => {
  it('refuses its input as its output, under any name', async () => {
    const { folder, at } = newPlace();
    const page = `<html><pre>\n${readFileSync(RACECHECK, 'utf8')}`;
    writeFileSync(at('ci.html'), page);
    const other = newPlace();
    symlinkSync(at('ci.html'), other.at('soft'));
    linkSync(at('ci.html'), other.at('hard'));
    symlinkSync(folder, other.at('folder'));
    for (const input of [at('ci.html'), folder]) {
      for (const output of [at('ci.html'), ...['soft', 'hard', 'folder/ci.html'].map(other.at)])
        await expect(write([input], output)).rejects.toThrow('the output is also an input');
    }
    expect(readFileSync(at('ci.html'), 'utf8')).toBe(page);
  });

  it.each([0o600, 0o664])('keeps the permissions %i of the file that it replaces', async (mode) => {
    const { folder, at } = newPlace();
    writeFileSync(at('out'), '');
    chmodSync(at('out'), mode);
    await write([RACECHECK], at('out'));
    expect(statSync(at('out')).size).toBeGreaterThan(0);
    expect([statSync(at('out')).mode & 0o777, readdirSync(folder)]).toEqual([mode, ['out']]);
  });
});

it('imports a folder over its own earlier import, but not over another recording in it', async () => {
  const { folder, at } = newPlace();
  copyFileSync(SNAPSHOT, at('plain.pickle'));
  await importTraces([LOG], at('run.memlane'));
  await expect(importTraces([folder], at('run.memlane'))).rejects.toThrow('holds another recording');
  copyFileSync(LOG, at(path.basename(LOG)));
  await importTraces([folder], at('run.memlane'));
  expect((await (await traceFromFiles(at('run.memlane'))).source.overview()).processes).toHaveLength(2);
});

it('reports the run that it opened, though another takes its name', async () => {
  const { at } = newPlace();
  await importTraces([LOG], at('run.memlane'));
  await importTraces([SNAPSHOT], at('next.memlane'));
  const trace = await traceFromFiles(at('run.memlane'));
  await writeReport(trace, at('before.html'));
  renameSync(at('next.memlane'), at('run.memlane'));
  await writeReport(trace, at('after.html'));
  expect(reportParts(at('after.html')).database.equals(reportParts(at('before.html')).database)).toBe(true);
});

it('writes no report of a database that is overwritten meanwhile', async () => {
  const { at } = newPlace();
  await importTraces([LOG], at('run.memlane'));
  const writing = writeReport(await traceFromFiles(at('run.memlane')), at('run.html'));
  writeFileSync(at('run.memlane'), Buffer.alloc(8192), { flag: 'a' });
  await expect(writing).rejects.toThrow('changed while it was read');
  expect(existsSync(at('run.html'))).toBe(false);
});

describeNeeding({ what: '/dev/full', met: () => existsSync('/dev/full') }, 'with a full disk', () => {
  const command = (args: string) => `${process.execPath} ${CLI} ${args}`;

  it.each([
    `summary ${SNAPSHOT} --json`,
    `check ${RACECHECK} --sarif`,
    `explain ${SNAPSHOT}`,
    `sql ${SNAPSHOT} 'SELECT * FROM blocks' --csv`,
    '--version',
  ])('exits 2 with one line: %#', (args) => {
    const { status, stderr } = spawnSync('sh', ['-c', `${command(args)} > /dev/full`], { encoding: 'utf8' });
    expect([status, stderr]).toEqual([2, 'memlane: standard output: no space left on device\n']);
  });

  it('names the folder where a database does not fit, and leaves the old file', () => {
    const { folder, at } = newPlace();
    writeFileSync(at('out'), '');
    const script = `ulimit -f 16; ${command(`import ${RACECHECK} -o ${at('out')}`)}`;
    const { status, stderr } = spawnSync('sh', ['-c', script], { encoding: 'utf8' });
    expect([status, stderr]).toEqual([2, expect.stringContaining(`${folder}: cannot write there`)]);
    expect([readdirSync(folder), statSync(at('out')).size]).toEqual([['out'], 0]);
  });

  it('notices that only a part of its output was written', () => {
    const { folder, at } = newPlace();
    const script = `${command(`sql ${RACECHECK} 'SELECT hex(zeroblob(1000000))'`)} > ${at('out')}`;
    const { status, stderr } = spawnSync(...withSmallDisk(folder, script), { encoding: 'utf8' });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^memlane: standard output: .+\n$/)]);
  });
});
