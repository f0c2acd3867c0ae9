// The pickle that torch.cuda.memory._dump_snapshot writes.
import { type Emit, HOST, type OpenProcess, type PoolId } from '../../../analysis/events.ts';
import { sumOf } from '../../../analysis/sum.ts';
import type { Format, Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { StreamTable } from '../../tables/stream-table.ts';
import { asTime, asUnixNs, microsecondsToNs } from '../syntax/numbers.ts';
import { Pickles } from '../syntax/pickle/unpickle.ts';
import { processInfo } from '../process-info.ts';
import { annotationSpans } from './annotations.ts';
import { DeviceReplay, type ReplayTarget } from './device-replay.ts';
import { type EntryTable } from './entry-table.ts';
import { type Annotation, DEFAULT_POOL, type DeviceSnapshot, LayoutReader } from './layout.ts';
import { SnapshotPacker } from './packer.ts';
import { allocatorConf } from './settings.ts';
import { startingState, type StartingState } from './starting-state.ts';

const STEPS_BETWEEN_PAUSES = 20_000;
const KEYS_WITHIN_BYTES = 256;

export const pytorchSnapshotFormat: Format = {
  id: 'pytorch-snapshot',
  name: 'PyTorch snapshot',
  recognises: ({ head }) => head[0] === 0x80 && head[1]! >= 2 && head[1]! < 16,
  incidental: isOtherPickle,
  fileNames: /\.(?:pickle|pkl)$/,
  replayShare: 0.7,
  read,
};

/** A snapshot soon names one of its keys. What is too short to tell, and has no end, may be a cut one. */
function isOtherPickle({ head }: Input): boolean {
  const text = head.toString('latin1');
  const hasKeys = text.includes('device_traces') || (text.includes('total_size') && /blocks|allocated_size/.test(text));
  return !hasKeys && (text.endsWith('.') || text.length > KEYS_WITHIN_BYTES);
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const pickles = new Pickles(input);
  try {
    let emit = await readSnapshot(input, pickles, open);
    while (await pickles.hasMore()) {
      const start = pickles.offset;
      try {
        emit = await readSnapshot(input, pickles, open);
        emit({ type: 'note', kind: 'notice', text: 'The file holds several snapshots; each is shown as a process.' });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const cause = error.message.replace(`${input.path}: `, '');
        emit({
          type: 'note',
          kind: 'cut-short',
          text: `The file goes on at byte ${start}, which was not read: ${cause}.`,
        });
        return await pickles.skipRest();
      }
    }
  } finally {
    await pickles.close();
  }
}

async function readSnapshot(input: Input, pickles: Pickles, open: OpenProcess): Promise<Emit> {
  const packer = new SnapshotPacker();
  const { entries, stacks } = packer;
  const { root, length } = await pickles.next(packer.values, packer);
  const snapshot = new LayoutReader(input.path, packer, length).read(root);
  const notices = new Set<string>();
  const devices = snapshot.devices.map((final) => usableHistory(input.path, entries, final, notices));

  const histories = devices.map(({ final }) => final.history).filter((history) => history.length > 0);
  const times = histories.map((history) => entries.timeUs(history[0]!.first));
  const originUs = times.length > 0 && times.every((time) => time > 0 && time < 2 ** 53) ? Math.min(...times) : null;
  const emit = open(
    processInfo(input, pytorchSnapshotFormat.id, {
      rank: snapshot.rank,
      originUnixNs: originUs === null ? null : asUnixNs(microsecondsToNs(originUs)),
      startsMidRun:
        histories.length === 0 || devices.some(({ start }) => start.segments.length + start.blocks.length > 0),
      sees: {
        clock: originUs !== null,
        addresses: true,
        lifetimes: histories.length > 0,
        requestedSizes: devices.every(({ start }) => start.blocks.every((block) => block.requestedSize !== null)),
        allocatedSizes: true,
        reservedSizes: !devices.some(({ start }) => start.skipped.segments),
        streams: true,
        stacks: !stacks.isEmpty,
      },
    }),
  );
  const expandable = devices.some(({ final }) => final.segments.some((segment) => segment.expandable));
  emit({ type: 'settings', conf: allocatorConf(snapshot.settings, expandable) });
  stacks.declare(emit);

  const target = replayTarget(emit);
  const replays = devices.map(({ final, start }) => new DeviceReplay(entries, final, start, target));
  for (const { final } of devices) {
    if (final.device !== HOST) emit({ type: 'device', device: final.device, name: null, totalBytes: null });
  }
  for (const replay of replays) replay.begin();
  await replayByTime(input, emit, entries, replays, originUs, snapshot.annotations);

  if (replays.some((replay) => replay.hasGaps())) {
    notices.add('The history does not lead to the final state, as when recording is paused, so peaks are approximate.');
  }
  if (snapshot.devices.every(({ history }) => history.length === 0)) {
    notices.add(
      'The snapshot has no history, only its final state. Call torch.cuda.memory._record_memory_history() earlier to get one.',
    );
  }
  for (const text of notices) emit({ type: 'note', kind: 'notice', text });
  return emit;
}

/** A history without allocations, or without frees, tells nothing true about levels; the final state still does. */
function usableHistory(
  path: string,
  entries: EntryTable,
  final: DeviceSnapshot,
  notices: Set<string>,
): { final: DeviceSnapshot; start: StartingState } {
  const start = startingState(path, entries, final);
  const { allocs, freeRequests, freeCompletions, segments } = start.skipped;
  if (allocs || (freeRequests && freeCompletions)) {
    notices.add(`The history leaves out ${allocs ? 'allocations' : 'frees'}, so only the final state is shown.`);
    return usableHistory(path, entries, { ...final, history: [] }, notices);
  }
  if (freeRequests || freeCompletions) {
    const action = freeRequests ? 'free_requested' : 'free_completed';
    notices.add(`The history leaves out ${action} entries, so waits for other streams are not shown.`);
  }
  if (segments) notices.add('The history leaves out some segment entries, so the reserved peak is unknown.');
  return { final, start };
}

function replayTarget(emit: Emit): ReplayTarget {
  const ids = new Map<string, PoolId>();
  return {
    emit,
    streams: new StreamTable(emit),
    pool(device, key) {
      const pinned = device === HOST;
      const shared = key === DEFAULT_POOL;
      const name = `PyTorch ${pinned ? 'pinned ' : ''}${shared ? (pinned ? 'allocator' : 'caching allocator') : `private pool (${key})`}`;
      let id = ids.get(name);
      if (id === undefined) {
        ids.set(name, (id = ids.size + 1));
        emit({ type: 'pool', id, allocator: pinned ? 'pytorch-pinned' : 'pytorch', name, graphPrivate: !shared });
      }
      return id;
    },
  };
}

/** Merges the devices' histories and the annotations, keeping each history's own order. */
async function replayByTime(
  input: Input,
  emit: Emit,
  entries: EntryTable,
  replays: DeviceReplay[],
  originUs: number | null,
  annotations: Annotation[],
): Promise<void> {
  const since = (timeUs: number) => asTime((timeUs - originUs!) * 1000);
  const spans = originUs === null ? [] : annotationSpans(annotations).filter(({ endUs }) => endUs >= originUs);
  let running = replays.filter(({ row }) => row >= 0);
  let time = 0;
  let nextSpan = 0;
  const emitSpansUntil = (timeUs: number) => {
    for (let span; (span = spans[nextSpan]) && span.endUs <= timeUs; nextSpan++) {
      const start = since(span.startUs);
      time = Math.max(time, start, span.endUs === Infinity ? 0 : since(span.endUs));
      emit({ type: 'range', start, time, name: span.name, thread: null });
    }
  };
  const runSteps = () => {
    for (let steps = 0; steps < STEPS_BETWEEN_PAUSES && running.length > 0; steps++) {
      let earliest = running[0]!;
      for (let i = 1; i < running.length; i++) {
        if (entries.timeUs(running[i]!.row) < entries.timeUs(earliest.row)) earliest = running[i]!;
      }
      if (originUs !== null) {
        const timeUs = entries.timeUs(earliest.row);
        if (nextSpan < spans.length && spans[nextSpan]!.endUs < timeUs) emitSpansUntil(timeUs);
        time = Math.max(time, since(timeUs));
      }
      earliest.step(time);
      if (earliest.row < 0) running = running.filter(({ row }) => row >= 0);
    }
  };
  while (running.length > 0) {
    runSteps();
    await input.replayed(Math.min(1, sumOf(replays, ({ done }) => done) / entries.count));
  }
  emitSpansUntil(Infinity);
}
