// The ledger's entries for the parts of a job that a trace lacks.
import { UNSEEN_WORDS } from '../../../analysis/evidence/unseen-words.ts';
import { countRanks, nameRanks } from '../../../analysis/job/ranks.ts';
import { damagedSentences, missingSentence } from '../../../analysis/job/words.ts';
import { members, roster } from '../job/roster.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { UnseenKind, UnseenView } from '../trace-source.ts';

export function jobGaps(trace: StoredTrace): UnseenView[] {
  const job = roster(trace);
  const all = [...members(trace).values()];
  const entry = (kind: UnseenKind, id: number, rest: Partial<UnseenView>): UnseenView => ({
    ...{ id, kind, open: true, count: 1, ...UNSEEN_WORDS[kind], sites: [], suppression: null },
    processes: all.map((member) => member.id),
    ...rest,
  });
  const missing = missingSentence(job);
  const mayLackMore =
    job.worldSize === null && !job.chosenRanks && all.some(({ rank, sees }) => rank !== null && sees.accesses);
  return [
    missing !== null &&
      entry('missing-rank', -1, {
        count: countRanks(job.missingRanks),
        subject: `missing ${nameRanks(job.missingRanks)}`,
        message: missing,
      }),
    job.damaged.length > 0 &&
      entry('damaged-file', -2, { count: job.damaged.length, message: damagedSentences(job.damaged).join(' ') }),
    mayLackMore && entry('unknown-world-size', -3, { open: false }),
  ].filter((each) => each !== false);
}
