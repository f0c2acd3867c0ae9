import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { analyse } from '../../service/analyse/analyse.ts';
import { viewContents } from '../support/contents.ts';
import { describeNeeding } from '../support/needs.ts';
import { traceFromFiles } from '../support/traces.ts';
import { buildAgentAndMock, PROGRAM, removeFolders, runUnderAgent } from './harness.ts';

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], "the logs that today's agent writes", () => {
  beforeAll(buildAgentAndMock);

  it('are analysed again to the same trace, whether they end or are cut short', async () => {
    const { folder } = runUnderAgent([
      'sh',
      '-c',
      `${PROGRAM} onlyAsksAndIsKilled; ${PROGRAM} killed; ${PROGRAM} forks`,
    ]);
    const trace = await traceFromFiles(folder);
    const again = await analyse(trace);
    onTestFinished(again.close);
    expect(again.driver.all('SELECT id FROM processes')).toHaveLength(2);
    expect(again.driver.all(`SELECT text FROM notes WHERE kind = 'cut-short'`)).toHaveLength(1);
    expect(viewContents(again)).toBe(viewContents(trace));
  });
});
