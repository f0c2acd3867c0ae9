import { blockDetail } from './block-detail.ts';
import type { Driver } from './driver.ts';
import { findings } from './findings.ts';
import { addressMap, liveBlocks, usageByStack } from './instant.ts';
import { laneWindow } from './lane-window.ts';
import { operationDetail } from './operations.ts';
import { overview } from './overview.ts';
import { ranges } from './ranges.ts';
import { levels } from './series.ts';
import { storedTrace } from './stored-trace.ts';
import type { TraceSource } from './trace-source.ts';
import { sql } from './user-sql.ts';

/** Answers may share objects with each other, so treat them as read-only. */
export function createTraceSource(driver: Driver): TraceSource {
  const trace = () => storedTrace(driver);
  return {
    overview: async () => overview(trace()),
    levels: async (request) => levels(trace(), request),
    laneWindow: async (request) => laneWindow(trace(), request),
    ranges: async (request) => ranges(trace(), request),
    findings: async () => findings(trace()),
    block: async (id) => blockDetail(trace(), id),
    operation: async (id) => operationDetail(trace(), id),
    stack: async (id) => trace().stacks.stack(id),
    excerpt: async ({ file, line }) => trace().stacks.excerpt(file, line),
    usageByStack: async (request) => usageByStack(trace(), request),
    addressMap: async (request) => addressMap(trace(), request),
    liveBlocks: async (request) => liveBlocks(trace(), request),
    sql: async (request) => sql(driver, request),
  };
}
