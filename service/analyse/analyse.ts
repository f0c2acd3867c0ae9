import path from 'node:path';
import { streamsOf, withStreams, type Edit } from '../../analysis/edits/edit.ts';
import { InputError } from '../../collector/input-error.ts';
import { readDatabase } from '../../db/database.ts';
import { localId, processOf } from '../../db/ids.ts';
import { processOrigins } from '../../db/kept-logs.ts';
import type { Overview } from '../../db/queries/trace-source.ts';
import { openUsable, type OpenTrace } from '../open-trace.ts';
import type { WorkOptions } from '../progress.ts';
import { scratchFolder } from '../scratch.ts';
import { analyseAgain } from './analyse-again.ts';

/** Refuses what would otherwise come back unchanged, and pass for an edit that does not help. */
function checkEdits(databasePath: string, { title, streams }: Overview, edits: readonly Edit[]): void {
  const processes = readDatabase(databasePath, title, processOrigins);
  const withLogs = processes.flatMap(({ id, logBytes }) => (logBytes > 0 ? id : []));
  if (withLogs.length === 0) throw new InputError(title, 'it holds no agent log, so it cannot be analysed again');
  for (const edit of edits) {
    const named = streamsOf(edit);
    if (new Set(named.map(processOf)).size > 1) throw new Error("an edit's streams must be of one process");
    for (const stream of named) {
      if (!streams.some(({ id, process }) => id === stream && withLogs.includes(process)))
        throw new InputError(title, `none of its agent logs has a stream with the id ${stream}`);
    }
  }
}

/**
 * The trace that a recording's logs give by today's rules, had the program been edited. Edits name streams by their
 * ids in `recording`, and apply to those streams' process; one that names none applies to all. The caller closes the
 * result, which is temporary.
 */
export async function analyse(
  recording: OpenTrace,
  edits: readonly Edit[] = [],
  options: WorkOptions = {},
): Promise<OpenTrace> {
  const overview = await recording.source.overview();
  checkEdits(recording.databasePath, overview, edits);
  const name = overview.title;
  const editsOf = (process: number) =>
    edits
      .filter((edit) => streamsOf(edit).every((stream) => processOf(stream) === process))
      .map((edit) => withStreams(edit, localId));
  const scratch = scratchFolder();
  try {
    const output = path.join(scratch.path, 'trace.memlane');
    await analyseAgain(recording.databasePath, output, { ...options, name, editsOf });
    return openUsable(output, name, scratch.remove);
  } catch (error) {
    scratch.remove();
    throw error;
  }
}
