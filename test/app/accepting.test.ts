// Suppression files and baselines in the desktop app.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { memlane } from '../support/cli.ts';
import { describeNeeding } from '../support/needs.ts';
import { temporaryFolder, traceFromEvents } from '../support/traces.ts';
import { launchApp } from './launch.ts';
import { race } from './race.ts';
import { APP, see } from './workspace.ts';

describeNeeding(APP, 'the app', () => {
  it('takes a baseline from its command line and suppressions from its menu, and unloads them', async () => {
    const { databasePath } = await traceFromEvents(race('/work/train.py'));
    const [baseline, suppressions] = ['baseline.json', 'accepted.txt'].map((name) =>
      path.join(temporaryFolder(), name),
    );
    writeFileSync(baseline, memlane('check', databasePath, '--json').stdout);
    writeFileSync(suppressions, '* train.py\nstream-race gone.py\n');
    const app = await launchApp({ traces: [databasePath], accepting: { baseline: [baseline], suppressions: [] } });
    const verdict = (name: string) => see(app.page.getByRole('button', { name, exact: true })).toBeVisible();
    try {
      await verdict('1 error, 1 open question, 2 in the baseline');
      await see(app.page.getByRole('article', { name: 'Finding' })).toContainText('in the baseline');

      await app.answerOpenDialog([suppressions]);
      await app.menu('load-baseline');
      await see(app.page.getByRole('alert')).toContainText('accepted.txt: not a baseline');
      await verdict('1 error, 1 open question, 2 in the baseline');

      await app.menu('load-suppressions');
      await verdict('No other hazards found, 2 suppressed');
      await see(app.page.getByText(`${suppressions}:2 matched nothing`)).toBeVisible();

      await app.menu('unload-accepting');
      await verdict('1 error, 1 open question');
      expect(app.errors).toEqual([]);
    } finally {
      await app.close();
    }
  });
});
