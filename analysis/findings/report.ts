// What a rule hands in. The findings book merges reports of one cause and words their fix.
import { gradeOf } from '../evidence/grade.ts';
import { type Access, NO_STACK, type StackId } from '../events.ts';
import { type Call, type PlacedAccess, verb } from '../hazards/placed-access.ts';
import type { Block, Finding, FindingSide } from '../records.ts';

export type Remedy =
  /** The later operation has to wait for the earlier one. */
  | {
      type: 'order';
      /** Set when it would be enough to keep this block from reuse until the earlier operation is done. */
      hold?: Block;
    }
  | { type: 'words'; fix: string };

export interface ReportSide extends FindingSide {
  /** For a node of a running graph, where it was captured or set. */
  nodeStack?: StackId;
  access?: Pick<PlacedAccess, 'block' | 'mode'>;
}

export interface Report extends Omit<Finding, 'count' | 'fix' | 'edit' | 'cause'> {
  earlier: ReportSide;
  later: ReportSide;
  count?: number;
  remedy: Remedy;
}

/** Faults that read the same whether a rule or compute-sanitizer found them. */
export const MESSAGES = {
  'free-in-flight': 'Memory went back to the driver while work on it could still be running.',
  'use-before-alloc': 'A stream-ordered allocation was used by a stream that had not waited for it.',
  'out-of-bounds': 'A kernel ran outside a block that it was given.',
  'uninitialised-read': 'A kernel read bytes of a block that nothing had written.',
  'use-after-free': 'Work was queued on a block after its owner had freed it.',
};

export function callSide(call: Call, role: string, block: Block | null): ReportSide {
  return {
    operation: call.operator ?? call.name,
    kernel: call.operator === null ? null : call.name,
    role,
    nodeStack: call.captured?.stack,
    stream: call.stream,
    time: call.time,
    stack: call.stack,
    forwardStack: call.forwardStack,
    block: block?.id ?? null,
    known: null,
  };
}

/** "reads", or whatever it does, and then `object`. */
export function accessSide(access: PlacedAccess, object: string): ReportSide {
  const { call, block, mode, known } = access;
  return { ...callSide(call, `${verb(access)} ${object}`, block), known, access: { block, mode } };
}

/** An access that leads into no live block. */
export function strayingSide(call: Call, pointer: Access, role: string, block: Block): ReportSide {
  return { ...callSide(call, role, block), known: gradeOf(pointer, call.kind === 'collective') };
}

/** A block's allocation or free, made on the host unless a stream is given. */
export function lifetimeSide(
  block: Block,
  moment: 'alloc' | 'free',
  side: Pick<FindingSide, 'operation' | 'role'> & Partial<FindingSide>,
): FindingSide {
  return {
    kernel: null,
    stream: null,
    time: moment === 'alloc' ? block.allocTime : block.freeTime,
    stack: moment === 'alloc' ? block.allocStack : block.freeStack,
    forwardStack: NO_STACK,
    block: block.id,
    known: null,
    ...side,
  };
}

export function bytesOf(block: Block, from = 0, to = block.size): Pick<Finding, 'device' | 'address' | 'size'> {
  return {
    device: block.device,
    address: block.address === null ? null : block.address + BigInt(from),
    size: to - from,
  };
}

/** The two sides of a race. Branches of one graph share their launch, so their capture tells them apart. */
export function raceSides(first: PlacedAccess, second: PlacedAccess, what: string): Pick<Report, 'earlier' | 'later'> {
  const inOneGraph = first.call.time === second.call.time;
  const swapped = inOneGraph && (first.call.captured?.time ?? 0) > (second.call.captured?.time ?? 0);
  const [earlier, later] = swapped ? [second, first] : [first, second];
  const side = ({ call, ...access }: PlacedAccess, object: string) =>
    accessSide({ ...access, call: inOneGraph ? { ...call, stack: call.captured?.stack ?? call.stack } : call }, object);
  return { earlier: side(earlier, what), later: side(later, 'the same bytes') };
}

export const WAIT_INSIDE_GRAPH: Remedy = {
  type: 'words',
  fix: 'Make the later branch of the graph depend on the earlier: wait for its stream during the capture.',
};

export const READ_IN_STREAM_ORDER: Remedy = {
  type: 'words',
  fix: "Set the copy's `srcAccessOrder` to `cudaMemcpySrcAccessOrderStream`. With any other order it may read its source before the stream's earlier work has run.",
};
