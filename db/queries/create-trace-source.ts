import { activities } from './activities.ts';
import { blockDetail } from './block-detail.ts';
import { levels } from './curve.ts';
import type { Driver } from './driver.ts';
import { findings } from './findings.ts';
import { highestLevels } from './highest-levels.ts';
import { idleSince } from './idle-since.ts';
import { folds } from './idle.ts';
import { addressMap, liveBlocks, usageByStack } from './instant.ts';
import { laneWindow } from './lane-window.ts';
import { ledger } from './ledger/ledger.ts';
import { operationDetail } from './operations.ts';
import { overview } from './overview.ts';
import { ranges } from './ranges.ts';
import { matchTimes, search } from './search.ts';
import { readTrace, type StoredTrace } from './stored-trace.ts';
import { streamVariables } from './stream-variables.ts';
import type { TraceSource } from './trace-source.ts';
import { sql } from './user-sql.ts';

/** Answers may share objects with each other, so treat them as read-only. */
export function createTraceSource(driver: Driver): TraceSource {
  const answer =
    <Request extends unknown[], Answer>(query: (trace: StoredTrace, ...request: Request) => Answer) =>
    async (...request: Request) =>
      readTrace(driver, (trace) => query(trace, ...request));
  return {
    overview: answer(overview),
    folds: answer(folds),
    levels: answer(levels),
    highestLevels: answer(highestLevels),
    laneWindow: answer(laneWindow),
    ranges: answer(ranges),
    activities: answer(activities),
    search: answer(search),
    matchTimes: answer(matchTimes),
    streamVariables: answer(streamVariables),
    findings: answer(findings),
    ledger: answer(ledger),
    block: answer(blockDetail),
    idleSince: answer(idleSince),
    operation: answer(operationDetail),
    stack: answer(({ stacks }, id: number) => stacks.stack(id)),
    excerpt: answer(({ stacks }, { file, line }: { file: string; line: number }) => stacks.excerpt(file, line)),
    usageByStack: answer(usageByStack),
    addressMap: answer(addressMap),
    liveBlocks: answer(liveBlocks),
    sql: async (request) => sql(driver, request),
  };
}
