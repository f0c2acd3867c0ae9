// What a page may send as a query. Fields that are not listed here pass unchecked.
import * as z from 'zod/mini';
import type { Answerers, Query } from '../../db/queries/remote/answer.ts';

const MAX_PIXELS = 1 << 17;
const MAX_SQL_ROWS = 100_000;
const MAX_TEXT = 1 << 20;

const [optional, object] = [z.optional, z.looseObject];
const number = z.number();
const id = z.int();
const count = z.int().check(z.minimum(0));
const text = z.string().check(z.maxLength(MAX_TEXT));
const none = optional(z.null());

const device = { process: id, device: id };
const instant = { ...device, time: number };
const window = { from: number, to: number };
const drawn = { ...window, pixels: number.check(z.minimum(0), z.maximum(MAX_PIXELS)), folded: optional(z.boolean()) };
const blockFilter = object({
  minSize: optional(number),
  maxSize: optional(number),
  registrations: optional(z.array(text)),
  streams: optional(z.array(id)),
  stackText: optional(text),
});
const filter = optional(blockFilter);
const moment = z.union([z.enum(['peak', 'start', 'end']), object({ time: number }), object({ step: number })]);
const profile = object({ title: text, sites: z.array(object({})), findings: z.array(object({})) });

const ARGUMENTS: { [Target in keyof Answerers]: Record<keyof Answerers[Target], z.ZodMiniType> } = {
  source: {
    overview: none,
    folds: none,
    levels: object({ ...device, ...drawn }),
    highestLevels: object({ ...device, ...window }),
    laneWindow: object({ lane: id, ...drawn, bytes: optional(object({ from: number, to: number })), filter }),
    ranges: object({ process: id, ...drawn }),
    activities: object({ track: id, ...drawn }),
    search: object({ filter: blockFilter, beyond: optional(object({ time: number, direction: z.literal([1, -1]) })) }),
    matchTimes: object({ lane: id, ...drawn, filter: blockFilter }),
    streamVariables: none,
    findings: none,
    ledger: none,
    block: id,
    idleSince: id,
    operation: id,
    stack: id,
    excerpt: object({ file: text, line: id }),
    usageByStack: object({ ...instant, filter }),
    addressMap: object(instant),
    liveBlocks: object({
      ...instant,
      filter,
      groups: optional(z.array(object({ stackId: id, label: z.nullable(text), held: text }))),
      sortBy: z.enum(['size', 'allocTime', 'freeTime', 'address', 'registration', 'stream', 'site']),
      descending: z.boolean(),
      offset: count,
      limit: count,
    }),
    sql: object({ query: text, maxRows: count.check(z.maximum(MAX_SQL_ROWS)) }),
  },
  insights: {
    explain: optional(object({ own: optional(z.array(text)) })),
    whatIf: object({ conf: optional(text), limit: optional(text) }),
    profile: object({ at: moment, process: optional(id), device: optional(id) }),
    steps: id,
    stackedUsage: object({ ...device, ...drawn, by: z.enum(['site', 'role']) }),
    diff: object({ before: profile, after: profile }),
  },
};

function hasFittingArgument({ target, method, argument }: Query): boolean {
  const methods: Record<string, z.ZodMiniType> = ARGUMENTS[target];
  return Object.hasOwn(methods, method) && methods[method]!.safeParse(argument).success;
}

export const querySchema = z
  .object({ target: z.enum(['source', 'insights']), method: z.string(), argument: optional(z.unknown()) })
  .check(z.refine(hasFittingArgument));
