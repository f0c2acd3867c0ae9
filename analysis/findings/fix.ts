// Words a missing edge as a line of code in the user's own framework.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import type { Line } from '../edits/edit.ts';
import { type Frame, HOST } from '../events.ts';
import type { Block, Finding, FindingSide } from '../records.ts';
import { isCubecls, syncInCubecl, withRmmAdvice } from './pool-fixes.ts';
import { type Engine, engineOf, reasonOf } from './engine-fix.ts';
import { placeWait, streamSwitchOf } from './placement.ts';
import type { Report } from './report.ts';
import {
  assignedName,
  edgeOf,
  lineOf,
  soleReceiver,
  statementAt,
  statementFrame,
  statementFrom,
  streamName,
  tensorName,
} from './source-names.ts';

export interface Proposal extends Pick<Finding, 'fix' | 'edit'> {
  /** The line beside which the change goes. */
  site: Frame | null;
  /** What the change does, before the lines `at`, where a replay can tell. */
  effect: { type: 'wait' | 'host-wait' | 'hold'; at: Line } | null;
}

interface Dialect {
  defaultStream: string;
  /** Makes the current stream wait for another. */
  streamWait(other: string): string;
  hostWait(stream: string): string;
  deviceWait: string;
  /** The calls by which a stream waits, and the host. */
  calls: [string, string];
  /** Said after a stream's wait. */
  aside?: string;
}

const TORCH: Dialect = {
  defaultStream: 'torch.cuda.default_stream()',
  streamWait: (other) => `torch.cuda.current_stream().wait_stream(${other})`,
  hostWait: (stream) => `${stream}.synchronize()`,
  deviceWait: 'torch.cuda.synchronize()',
  calls: ['wait_stream', 'synchronize'],
};

const CUPY: Dialect = {
  defaultStream: 'cupy.cuda.Stream.null',
  streamWait: (other) => `cupy.cuda.get_current_stream().wait_event(${other}.record())`,
  hostWait: (stream) => `${stream}.synchronize()`,
  deviceWait: 'cupy.cuda.Device().synchronize()',
  calls: ['wait_event', 'synchronize'],
};

const CUDA: Dialect = {
  defaultStream: 'cudaStreamLegacy',
  streamWait: (other) => `cudaStreamSynchronize(${other});`,
  hostWait: (stream) => `cudaStreamSynchronize(${stream});`,
  deviceWait: 'cudaDeviceSynchronize();',
  calls: ['cudaStreamWaitEvent', 'cudaStreamSynchronize'],
  aside: 'To keep the host running, record an event on that stream and wait for it with `cudaStreamWaitEvent`.',
};

/** RMM's own streams can only be waited for by the host. */
const RMM: Dialect = {
  defaultStream: 'rmm.pylibrmm.stream.DEFAULT_STREAM',
  streamWait: TORCH.hostWait,
  hostWait: TORCH.hostWait,
  deviceWait: 'cuda.bindings.runtime.cudaDeviceSynchronize()',
  calls: ['synchronize', 'synchronize'],
};

/** Neither framework's streams can wait for the other's, but the host can wait for both. */
const TORCH_WITH_CUPY: Dialect = { ...TORCH, streamWait: TORCH.hostWait, calls: ['synchronize', 'synchronize'] };

function dialectOf(catalog: Catalog, { earlier, later }: Report, held: Block | undefined): Dialect {
  const sides = [earlier, later];
  if (!sides.some(({ stack }) => catalog.site(stack)?.language === 'python')) return CUDA;
  // TensorFlow's ops have no namespace.
  const hasOperator = sides.some(
    ({ kernel, operation }) => kernel !== null && (operation.includes('::') || !catalog.uses('bfc')),
  );
  const isCupys = ({ kernel, operation }: FindingSide): boolean => (kernel ?? operation).startsWith('cupy');
  if (!catalog.uses('cupy')) {
    if (hasOperator || catalog.uses('pytorch')) return TORCH;
    return catalog.uses('rmm') ? (sides.some(isCupys) ? CUPY : RMM) : CUDA;
  }
  if (!hasOperator) return CUPY;
  return sides.some(isCupys) || catalog.pool(held?.pool ?? null)?.allocator === 'cupy' ? TORCH_WITH_CUPY : TORCH;
}

const editAt = (frame: Frame | null, code: string, place: 'before' | 'after' = 'before'): Finding['edit'] =>
  frame?.line ? { code, place, file: frame.file, line: frame.line } : null;

/** Pinned tensors have no `record_stream`, and no other pool hears of it. Stream-ordered blocks have no pool. */
const heedsRecordStream = (catalog: Catalog, { device, pool }: Block): boolean =>
  device !== HOST && (pool === null || catalog.pool(pool)?.allocator === 'pytorch');

/** From a frame's line to the end of the statement that `last` is running. */
function effectAt(catalog: Catalog, type: 'wait' | 'host-wait' | 'hold', first: Frame | null, last = first) {
  if (!first?.line) return null;
  const lastLine = edgeOf(catalog, last, 'after')?.line ?? first.line;
  return { type, at: { file: first.file, line: first.line, lastLine } };
}

function holdBack(catalog: Catalog, { earlier }: Report, block: Block): Proposal {
  // A backward pass runs on its forward call's stream, and only that call names the tensor.
  const stack = catalog.workStack(earlier.stack, earlier.forwardStack);
  const site = statementFrom(catalog, stack);
  const isOwnCall = stack === earlier.stack && earlier.kernel !== null && earlier.access?.mode !== 'write';
  const name = tensorName(catalog, block, site) ?? (isOwnCall ? soleReceiver(catalog, stack) : undefined);
  const code = `${name}.record_stream(torch.cuda.current_stream())`;
  const where = lineOf(site, earlier.operation);
  const origin = lineOf(catalog.site(block.allocStack), 'an unknown line');
  const unnamed = catalog.endsInAutogradNode(block.allocStack)
    ? `the tensor made by the backward pass of ${origin}`
    : `the tensor allocated at ${origin}`;
  const change = name
    ? `Add \`${code}\` before ${where}`
    : `Before ${where}, call \`record_stream\` with the current stream on ${unnamed}`;
  return {
    fix: `${change}, so that the allocator holds the block until that stream is done with it. Or call \`wait_stream\` on that stream from the tensor's own stream before the tensor is freed.`,
    edit: name ? editAt(site, code) : null,
    site,
    effect: effectAt(catalog, 'hold', site),
  };
}

/** Code that fills buffers on a side stream and hands them to another file is at fault, whatever then uses them. */
function waitInProducer(catalog: Catalog, { earlier, later }: Report): Proposal | undefined {
  const switched = streamSwitchOf(catalog, later.stack);
  if (switched === undefined || !onDefaultStream(catalog, earlier)) return undefined;
  if (switched.file === catalog.workSite(earlier.stack, earlier.forwardStack)?.file) return undefined;
  if (placeWait(catalog, later.stack, switched, false).frame !== switched) return undefined;
  const site = { ...switched, line: statementAt(catalog, switched)!.streamBlockLine! };
  const code = TORCH.streamWait(TORCH.defaultStream);
  return {
    fix: `Add \`${code}\` before ${lineOf(site, '')}, so that this stream takes no block that the default stream is still using. Or, to keep the two overlapping, call \`record_stream\` with the consumer's stream on each tensor that is handed over.`,
    edit: editAt(site, code),
    site,
    effect: effectAt(catalog, 'wait', site, switched),
  };
}

const onDefaultStream = (catalog: Catalog, { stream }: FindingSide): boolean =>
  catalog.stream(stream)?.flavor === 'legacy';

const streamOf = (catalog: Catalog, dialect: Dialect, side: FindingSide): string | undefined =>
  onDefaultStream(catalog, side) ? dialect.defaultStream : streamName(catalog, side.stack)?.name;

/** The earlier stream's name, if it is in scope at some frame of the later call, and the frame for the wait. */
function placeInScope(catalog: Catalog, dialect: Dialect, earlier: FindingSide, later: FindingSide) {
  const site = statementFrame(catalog, later.stack);
  if (site === null) return { name: undefined, frame: null };
  const found = onDefaultStream(catalog, earlier) ? undefined : streamName(catalog, earlier.stack);
  const inScope = ({ file, function: name }: Frame) => file === found?.frame.file && name === found.frame.function;
  const shared = catalog.frames(later.stack).find(inScope);
  const onHost = later.stream === null;
  const { frame, onItsStream } = placeWait(catalog, later.stack, shared ?? site, !shared && !onHost);
  const needsCurrentStream = !onHost && dialect.streamWait('') !== dialect.hostWait('');
  if (frame === null || (needsCurrentStream && !onItsStream)) return { name: undefined, frame };
  if (onDefaultStream(catalog, earlier)) return { name: dialect.defaultStream, frame };
  return { name: inScope(frame) ? found?.name : undefined, frame };
}

/** For where the streams have no names that could be pasted. */
function waitInWords(catalog: Catalog, dialect: Dialect, { earlier, later }: Report, site: Frame | null): string {
  const where =
    site === null && catalog.site(later.stack) !== null
      ? `${lineOf(catalog.site(later.stack), later.operation)} runs, outside any graph capture`
      : lineOf(site, later.operation);
  const streamText = (side: FindingSide): string => {
    if (onDefaultStream(catalog, side)) return 'the default stream';
    const name = streamName(catalog, side.stack)?.name;
    const line = lineOf(catalog.site(side.stack), side.operation);
    return `${line === where && side === later ? 'its stream' : `the stream of ${line}`}${name ? ` (\`${name}\` there)` : ''}`;
  };
  const [waiter, call] = later.stream === null ? ['the host', dialect.calls[1]] : [streamText(later), dialect.calls[0]];
  return `Before ${where}, make ${waiter} wait for ${streamText(earlier)}, with \`${call}\`.`;
}

function waitFor(catalog: Catalog, dialect: Dialect, report: Report): Proposal {
  const { earlier, later, kind } = report;
  const { name, frame } = placeInScope(catalog, dialect, earlier, later);
  const site = edgeOf(catalog, frame, 'before');
  const waiter = streamOf(catalog, dialect, later);
  const onHost = later.stream === null;
  const orAllocate = kind === 'use-before-alloc' ? ' Or allocate on the stream that uses the block.' : '';
  if (name === undefined) {
    const fix = waitInWords(catalog, dialect, report, site) + orAllocate;
    return { fix, edit: null, site, effect: effectAt(catalog, 'wait', site, frame) };
  }
  let code = onHost ? dialect.hostWait(name) : dialect.streamWait(name);
  // The user's name for the waiting stream spares a guess at how they imported CuPy.
  if (dialect === CUPY && !onHost && !onDefaultStream(catalog, later) && waiter)
    code = `${waiter}.wait_event(${name}.record())`;
  const aside = !onHost && dialect.aside ? ` ${dialect.aside}` : '';
  return {
    fix: `Add \`${code}\` before ${lineOf(site, later.operation)}.${aside}${orAllocate}`,
    edit: editAt(site, code),
    site,
    effect: effectAt(catalog, code === dialect.hostWait(name) ? 'host-wait' : 'wait', site, frame),
  };
}

/** The wait has to go beside the earlier call when the later one cannot name that stream. */
function waitAtOnce(catalog: Catalog, { earlier }: Report, stream: string | undefined, reason: string): Proposal {
  const site = edgeOf(catalog, catalog.site(earlier.stack), 'after');
  const code = stream && CUDA.hostWait(stream);
  const change = code ? `Add \`${code}\`` : 'Call `cudaStreamSynchronize` on its stream';
  return {
    fix: `${change} after ${lineOf(site, earlier.operation)}, or record an event there for the other stream to wait on. ${reason}`,
    edit: code ? editAt(site, code, 'after') : null,
    site,
    effect: null,
  };
}

/** Host memory went to a thread that runs none of the user's code, such as a DataLoader's pinning thread. */
function waitBeforeLettingGo(catalog: Catalog, dialect: Dialect, { earlier }: Report): Proposal {
  const name = streamOf(catalog, dialect, earlier);
  const site = catalog.site(earlier.stack);
  const change = name ? `Add \`${dialect.hostWait(name)}\`` : `Call \`${dialect.calls[1]}\` on its stream`;
  const fix = `${change} after ${lineOf(site, earlier.operation)}, before the host memory is let go.`;
  return { fix, edit: null, site, effect: null };
}

/** PyTorch runs a collective on a stream of its own, which only the returned handle can wait for. */
function waitForCollective(catalog: Catalog, { earlier, later }: Report): Proposal {
  const [started, site] = [catalog.site(earlier.stack), statementFrom(catalog, later.stack)];
  const name = assignedName(catalog, started);
  const code = name && started?.function === site?.function ? `${name}.wait()` : undefined;
  const change = code ? `Add \`${code}\`` : 'Call `wait`';
  return {
    fix: `${change} before ${lineOf(site, later.operation)}, on the handle that ${lineOf(started, 'the collective')} returns with \`async_op=True\`.`,
    edit: code ? editAt(site, code) : null,
    site,
    effect: effectAt(catalog, 'wait', site),
  };
}

/** One side ran on a stream of the framework's, which only the host can make wait, or wait for. */
function waitBesideEngine(catalog: Catalog, report: Report, engine: Engine): Proposal | undefined {
  const { earlier, later } = report;
  const borrower = catalog.uses('cupy') ? CUPY : catalog.uses('pytorch') ? TORCH : CUDA;
  const [first, second] = [earlier, later].map((side) => streamOf(catalog, borrower, side));
  if (first !== undefined && second !== undefined) return undefined;
  const byHost = { ...borrower, streamWait: borrower.hostWait, aside: reasonOf(engine, report) };
  const named = first === undefined ? undefined : waitFor(catalog, byHost, report);
  if (named?.edit) return named;
  const site = statementFrom(catalog, later.stack);
  const before = lineOf(site, `the ${later.operation} that follows`);
  const work = lineOf(catalog.site(earlier.stack), earlier.operation);
  const fix =
    second === undefined
      ? `${reasonOf(engine, report)} Synchronize the stream of ${work} before ${before}. ${engine.inExtension}`
      : `Call ${engine.hostWait} before ${before}, whose stream does not wait for the work of ${work}.`;
  return { fix, edit: null, site, effect: effectAt(catalog, 'host-wait', site) };
}

/** Each green context has a default stream of its own, which no other context can name. */
function waitForDevice(catalog: Catalog, dialect: Dialect, { later }: Report): Proposal {
  const frame = statementFrame(catalog, later.stack);
  const site = edgeOf(catalog, frame, 'before');
  const code = dialect.deviceWait;
  return {
    fix: `Add \`${code}\` before ${lineOf(site, later.operation)}. To keep the host running, record an event in the earlier call's context and wait for it: a green context's default stream is its own.`,
    edit: editAt(site, code),
    site,
    effect: effectAt(catalog, 'host-wait', site, frame),
  };
}

function crossesGreenContext(catalog: Catalog, { earlier, later }: Report): boolean {
  const [first, second] = [catalog.stream(earlier.stream), catalog.stream(later.stream)];
  const isGreen = first?.parentContext !== undefined || second?.parentContext !== undefined;
  return isGreen && first?.context !== second?.context;
}

/** `held` is the block whose reuse it would be enough to delay. */
export function proposeFix(catalog: Catalog, report: Report, held: Block | undefined): Proposal {
  if (isCubecls(catalog, report)) return syncInCubecl(catalog, report);
  const engine = engineOf(catalog, report);
  const besideEngine = engine && waitBesideEngine(catalog, report, engine);
  if (besideEngine) return besideEngine;
  const dialect = dialectOf(catalog, report, held);
  const { earlier } = report;
  const stream = catalog.stream(earlier.stream);
  if (dialect === CUDA && stream?.flavor === 'per-thread') {
    return waitAtOnce(catalog, report, 'cudaStreamPerThread', 'Each thread has a per-thread stream of its own.');
  }
  if (dialect === CUDA && catalog.streamEndedBefore(earlier.stream, report.later.time)) {
    const name = streamName(catalog, earlier.stack)?.name;
    return waitAtOnce(catalog, report, name, 'Destroying a stream does not wait for it.');
  }
  if (onDefaultStream(catalog, earlier) && crossesGreenContext(catalog, report)) {
    return waitForDevice(catalog, dialect, report);
  }
  const receiver = report.kind === 'unsafe-reuse' && report.later.stream === null && catalog.site(report.later.stack);
  if (receiver && isLibraryFrame(receiver)) return waitBeforeLettingGo(catalog, dialect, report);
  if (dialect !== TORCH) return withRmmAdvice(catalog, report, waitFor(catalog, dialect, report));
  if (held && heedsRecordStream(catalog, held))
    return waitInProducer(catalog, report) ?? holdBack(catalog, report, held);
  const onHiddenStream = streamOf(catalog, dialect, earlier) === undefined;
  const isCollective = earlier.operation.startsWith('c10d::') && onHiddenStream;
  return isCollective ? waitForCollective(catalog, report) : waitFor(catalog, dialect, report);
}
