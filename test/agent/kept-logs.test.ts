import { afterAll, beforeAll, expect, it } from 'vitest';
import { analysedAgain } from '../support/analysed-again.ts';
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
    const again = await analysedAgain(trace);
    expect(again.driver.all('SELECT id FROM processes')).toHaveLength(2);
    expect(again.driver.all(`SELECT text FROM notes WHERE kind = 'cut-short'`)).toHaveLength(1);
    expect(viewContents(again)).toBe(viewContents(trace));
  });
});
