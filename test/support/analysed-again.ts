import path from 'node:path';
import { analyseAgain } from '../../service/analyse/analyse-again.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { temporaryFolder, traceFromFiles } from './traces.ts';

/** The trace that a database's kept logs give, as if a later release had opened it. */
export async function analysedAgain({ databasePath }: OpenTrace): Promise<OpenTrace> {
  const output = path.join(temporaryFolder(), 'again.memlane');
  await analyseAgain(databasePath, output, { name: databasePath });
  return traceFromFiles(output);
}
