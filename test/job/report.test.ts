import path from 'node:path';
import { expect, it } from 'vitest';
import { diffProfiles } from '../../analysis/explain/diff.ts';
import { report } from '../../service/report/report.ts';
import { openReport } from '../app/browser.ts';
import { describeNeeding } from '../support/needs.ts';
import { reportParts } from '../support/stored-bytes.ts';
import { temporaryFolder } from '../support/traces.ts';
import { fixture, folderOf, snapshot } from './support.ts';

async function written(after: string, compare: string, options = {}): Promise<string> {
  const file = path.join(temporaryFolder(), 'report.html');
  await report([after], file, { compare, ...options });
  return file;
}

const STRIP = { stripPaths: true, stripSource: true };

it('strips the earlier run too, and still tells its findings from the later one’s', async () => {
  const [before, after] = ['torch_missing_wait', 'torch_side_writer'].map((name) => fixture(`recordings/${name}.bad`));
  const { comparison, insights } = reportParts(await written(after, before, STRIP));
  expect(comparison).not.toMatch(/\/memlane\/cases|torch\.|torch_missing_wait\.bad/);
  const result = diffProfiles(JSON.parse(comparison), JSON.parse(insights).profiles.peak);
  expect([result.before.title, result.newFindings.length, result.resolvedFindings.length]).toEqual([
    'the earlier trace',
    1,
    1,
  ]);
});

it('strips the name of a damaged rank’s file', async () => {
  const job = folderOf({ 'rank0.pickle': snapshot('side_reader_good'), 'Project X/node17_rank1.pickle': 'cut' });
  const { comparison, insights, database } = reportParts(await written(job, job, STRIP));
  expect(insights).toContain('Rank 1 is damaged');
  expect([comparison, insights, database].join()).not.toMatch(/Project|node17/);
});

describeNeeding('chromium', 'a report of two runs', () => {
  it('opens on the comparison, with the OOM first', async () => {
    const { page, errors, close } = await openReport(await written(fixture('jobs/dies'), fixture('jobs/fits')));
    try {
      await page.getByText('16 MiB less is live on the fullest GPU').waitFor();
      expect(await page.locator('section').first().innerText()).toContain('After: Rank 1 ran out of memory');
      expect(errors).toEqual([]);
    } finally {
      await close();
    }
  }, 60_000);
});
