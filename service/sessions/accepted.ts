// Shows a trace as `memlane check` would judge it with a team's suppression files and baselines.
import type { AcceptedView, TraceSource } from '../../db/queries/trace-source.ts';
import { check } from '../check/check.ts';
import type { Verdict } from '../check/verdict.ts';
import type { OpenTrace } from '../open-trace.ts';
import { pathsOf } from './accepting-files.ts';
import type { AcceptingFiles } from './messages.ts';

function suppressedIn({ suppressed, suppressedUnseen }: Verdict): AcceptedView['suppressed'] {
  return [
    ...suppressed.map((each) => ({
      ...each,
      sites: [each.earlier.site, each.later.site].filter((site) => site !== null),
    })),
    ...suppressedUnseen.map((each) => ({ ...each, sites: each.sites.map(({ frame }) => frame) })),
  ].map(({ kind, message, sites, suppressedBy }) => ({ kind, message, sites, ...suppressedBy! }));
}

/** The files are read for each answer, so a reload shows an edit to them. */
export function withAccepted(trace: OpenTrace, files: AcceptingFiles): TraceSource {
  const { source } = trace;
  if (pathsOf(files).length === 0) return source;
  const verdict = () => check([], files, async (_paths, use) => use(trace));
  return {
    ...source,
    findings: async () => (await verdict()).findings,
    async ledger() {
      const judged = await verdict();
      const accepted = {
        files: pathsOf(files),
        suppressed: suppressedIn(judged),
        unusedRules: judged.unusedSuppressions,
      };
      return { ...(await source.ledger()), unseen: judged.unseen, accepted };
    },
  };
}
