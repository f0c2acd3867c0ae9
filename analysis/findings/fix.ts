// Words a missing edge as a line of code in the user's own framework.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import { type Frame, HOST } from '../events.ts';
import type { Block, Finding, FindingSide } from '../records.ts';
import type { Report } from './report.ts';
import { assignedName, edgeOf, lineOf, statementFrom, streamName, tensorName } from './source-names.ts';

type Fix = Pick<Finding, 'fix' | 'edit'>;

interface Dialect {
  defaultStream: string;
  /** Makes the current stream wait for another. */
  streamWait(other: string): string;
  hostWait(stream: string): string;
  /** Said after a stream's wait. */
  aside?(other: string, waiter: string): string;
}

const TORCH: Dialect = {
  defaultStream: 'torch.cuda.default_stream()',
  streamWait: (other) => `torch.cuda.current_stream().wait_stream(${other})`,
  hostWait: (stream) => `${stream}.synchronize()`,
};

const CUPY: Dialect = {
  defaultStream: 'cupy.cuda.Stream.null',
  streamWait: (other) => `cupy.cuda.get_current_stream().wait_event(${other}.record())`,
  hostWait: (stream) => `${stream}.synchronize()`,
};

const CUDA: Dialect = {
  defaultStream: 'cudaStreamLegacy',
  streamWait: (other) => `cudaStreamSynchronize(${other});`,
  hostWait: (stream) => `cudaStreamSynchronize(${stream});`,
  aside: (other, waiter) =>
    `To keep the host running, use an event: \`cudaEventRecord(done, ${other}); cudaStreamWaitEvent(${waiter}, done);\``,
};

/** Neither framework's streams can wait for the other's, but the host can wait for both. */
const TORCH_WITH_CUPY: Dialect = { ...TORCH, streamWait: TORCH.hostWait };

function dialectOf(catalog: Catalog, { earlier, later }: Report, held: Block | undefined): Dialect {
  const sides = [earlier, later];
  if (!sides.some(({ stack }) => catalog.site(stack)?.language === 'python')) return CUDA;
  const hasOperator = sides.some(({ kernel }) => kernel !== null);
  if (!catalog.uses('cupy')) return hasOperator || catalog.uses('pytorch') ? TORCH : CUDA;
  if (!hasOperator) return CUPY;
  const isCupys = ({ kernel, operation }: FindingSide): boolean => (kernel ?? operation).startsWith('cupy');
  return sides.some(isCupys) || catalog.pool(held?.pool ?? null)?.allocator === 'cupy' ? TORCH_WITH_CUPY : TORCH;
}

const editAt = (frame: Frame | null, code: string, place: 'before' | 'after' = 'before'): Fix['edit'] =>
  frame?.line ? { code, place, file: frame.file, line: frame.line } : null;

/** Pinned tensors have no `record_stream`, and no other pool hears of it. Stream-ordered blocks have no pool. */
const heedsRecordStream = (catalog: Catalog, { device, pool }: Block): boolean =>
  device !== HOST && (pool === null || catalog.pool(pool)?.allocator === 'pytorch');

function holdBack(catalog: Catalog, { earlier }: Report, block: Block): Fix {
  // A backward pass runs on its forward call's stream, and only that call names the tensor.
  const site = statementFrom(catalog, catalog.workStack(earlier.stack, earlier.forwardStack));
  const name = tensorName(catalog, block, site);
  const code = `${name ?? 'tensor'}.record_stream(torch.cuda.current_stream())`;
  const where = lineOf(site, earlier.operation);
  const origin = lineOf(catalog.site(block.allocStack), 'an unknown line');
  const unnamed = catalog.endsInAutogradNode(block.allocStack)
    ? `the tensor made by the backward pass of ${origin}`
    : `the tensor allocated at ${origin}`;
  const which = name ? '' : `, for ${unnamed}`;
  return {
    fix: `Add \`${code}\` before ${where}${which}, so that the allocator holds the block until that stream is done with it. Or call \`wait_stream\` on that stream from the tensor's own stream before the tensor is freed.`,
    edit: name ? editAt(site, code) : null,
  };
}

const onDefaultStream = (catalog: Catalog, { stream }: FindingSide): boolean =>
  catalog.stream(stream)?.flavor === 'legacy';

const streamOf = (catalog: Catalog, dialect: Dialect, side: FindingSide): string | undefined =>
  onDefaultStream(catalog, side) ? dialect.defaultStream : streamName(catalog, side.stack)?.name;

/** The earlier stream's name, and the frame of the later call in which that name is in scope. */
function nameInScope(catalog: Catalog, dialect: Dialect, earlier: FindingSide, later: FindingSide) {
  const site = statementFrom(catalog, later.stack);
  if (onDefaultStream(catalog, earlier)) return { name: dialect.defaultStream, frame: site };
  const found = streamName(catalog, earlier.stack);
  if (found === undefined) return { name: 'earlier_stream', frame: null };
  const shared = catalog
    .frames(later.stack)
    .find(({ file, function: name }) => file === found.frame.file && name === found.frame.function);
  return { name: found.name, frame: edgeOf(catalog, shared ?? null, 'before') };
}

function waitFor(catalog: Catalog, dialect: Dialect, { earlier, later, kind }: Report): Fix {
  const { name, frame } = nameInScope(catalog, dialect, earlier, later);
  const waiter = streamOf(catalog, dialect, later);
  const onHost = later.stream === null;
  let code = onHost ? dialect.hostWait(name) : dialect.streamWait(name);
  // The user's name for the waiting stream spares a guess at how they imported CuPy.
  if (dialect === CUPY && !onHost && !onDefaultStream(catalog, later) && waiter)
    code = `${waiter}.wait_event(${name}.record())`;
  const where = lineOf(frame ?? statementFrom(catalog, later.stack), later.operation);
  const whose = frame
    ? ''
    : `, where \`${name}\` is the stream of ${lineOf(catalog.site(earlier.stack), earlier.operation)}`;
  const sentences = [
    `Add \`${code}\` before ${where}${whose}.`,
    !onHost && dialect.aside?.(name, waiter ?? 'later_stream'),
    kind === 'use-before-alloc' && 'Or allocate on the stream that uses the block.',
  ];
  return { fix: sentences.filter(Boolean).join(' '), edit: editAt(frame, code) };
}

/** The wait has to go beside the earlier call when the later one cannot name that stream. */
function waitAtOnce(catalog: Catalog, { earlier }: Report, stream: string | undefined, reason: string): Fix {
  const site = edgeOf(catalog, catalog.site(earlier.stack), 'after');
  const code = CUDA.hostWait(stream ?? 'stream');
  return {
    fix: `Add \`${code}\` after ${lineOf(site, earlier.operation)}, or record an event there for the other stream to wait on. ${reason}`,
    edit: stream ? editAt(site, code, 'after') : null,
  };
}

/** Host memory went to a thread that runs none of the user's code, such as a DataLoader's pinning thread. */
function waitBeforeLettingGo(catalog: Catalog, dialect: Dialect, { earlier }: Report): Fix {
  const name = streamOf(catalog, dialect, earlier) ?? 'stream';
  const where = lineOf(catalog.site(earlier.stack), earlier.operation);
  return { fix: `Add \`${dialect.hostWait(name)}\` after ${where}, before the host memory is let go.`, edit: null };
}

/** PyTorch runs a collective on a stream of its own, which only the returned handle can wait for. */
function waitForCollective(catalog: Catalog, { earlier, later }: Report): Fix {
  const [started, site] = [catalog.site(earlier.stack), statementFrom(catalog, later.stack)];
  const name = assignedName(catalog, started);
  const code = `${name ?? 'work'}.wait()`;
  return {
    fix: `Add \`${code}\` before ${lineOf(site, later.operation)}, on the handle that ${lineOf(started, 'the collective')} returns with \`async_op=True\`.`,
    edit: name && started?.function === site?.function ? editAt(site, code) : null,
  };
}

/** `held` is the block whose reuse it would be enough to delay. */
export function wordFix(catalog: Catalog, report: Report, held: Block | undefined): Fix {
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
  const receiver = report.kind === 'unsafe-reuse' && report.later.stream === null && catalog.site(report.later.stack);
  if (receiver && isLibraryFrame(receiver)) return waitBeforeLettingGo(catalog, dialect, report);
  if (dialect !== TORCH) return waitFor(catalog, dialect, report);
  if (held && heedsRecordStream(catalog, held)) return holdBack(catalog, report, held);
  const onHiddenStream = streamOf(catalog, dialect, earlier) === undefined;
  const isCollective = earlier.operation.startsWith('c10d::') && onHiddenStream;
  return isCollective ? waitForCollective(catalog, report) : waitFor(catalog, dialect, report);
}
