import type { Catalog } from '../../catalog.ts';
import { isHandWritten } from '../../evidence/kernel-origin.ts';
import { type HostSyncEvent, NO_STACK, type StackId, type StreamId, type Time } from '../../events.ts';
import { callSide, type Report } from '../../findings/report.ts';
import { isHostAccessible } from '../../memory/host-accessible.ts';
import { type Clock, precedes, type Stamp } from '../../ordering/clock.ts';
import type { Call } from '../placed-access.ts';
import type { LiveAccess, Rule, RuleContext } from '../rule.ts';

const LEAST_REPEATS = 8;
const LEAST_WAITED_NS = 10e6;
/** Of the time from a line's first wait to its last. */
const LEAST_SHARE = 0.1;
/** A download this soon after a wait would have blocked the host as long. */
const CALLS_UNTIL_DOWNLOAD = 2;
const READS_A_CLOCK = /perf_counter|monotonic|\btime(?:_ns|it)?\s*[.(]|timer|elapsed|chrono|clock|\bnow\(|wtime/i;
const MEASURES = /bench|timer|timing|timed|profil|measure/i;

interface Queued {
  call: Call;
  stamp: Stamp;
}

/** A stream's latest work that the host has not seen complete. */
interface InFlight extends Queued {
  /** On memory that the host can read or write. */
  hostWork?: Queued & { clock: Clock };
  /** With accesses that are guessed, or whose end others may rely on. */
  opaque?: Stamp;
}

interface Wait {
  event: HostSyncEvent;
  time: Time;
  /** Work that the host had no need to wait for. */
  spare: Call;
  /** The work that it did need, if any. */
  hostWork: Call | undefined;
}

interface Site {
  /** The first wait, or the first with `hostWork`. */
  example: Wait;
  start: Time;
  end: Time;
  count: number;
  waitedNs: number;
  /** When the oldest stream's latest work before its first wait was queued. */
  coversFrom: Time;
}

/** Whether the line, or one of its callers, waits in order to read a clock. */
function isForTiming(catalog: Catalog, stack: StackId): boolean {
  const site = catalog.site(stack);
  const frames = catalog.frames(stack);
  const own = frames.slice(site ? frames.indexOf(site) : 0).slice(0, 2);
  return own.some(
    ({ file, line, function: name }) =>
      MEASURES.test(name) ||
      [0, 1, 2].some((below) => READS_A_CLOCK.test(catalog.sourceLine(file, (line ?? NaN) + below) ?? '')),
  );
}

/** A framework that waits inside one of its own functions, as before a capture, leaves the user no choice. */
function isUsersOwn(catalog: Catalog, stack: StackId): boolean {
  const site = catalog.site(stack);
  if (site === null) return false;
  const frames = catalog.frames(stack);
  const inner = frames.slice(0, frames.indexOf(site));
  return inner.every((frame) => frame.language !== 'python' || frame.function === 'synchronize');
}

function fixFor(catalog: Catalog, { example, coversFrom }: Site, lastSwitch: Time): string {
  const isPython = catalog.site(example.event.stack)?.language === 'python';
  const streamWait = !isPython ? 'cudaStreamWaitEvent' : catalog.uses('pytorch') ? 'wait_stream' : 'wait_event';
  const betweenStreams = `Where one stream uses what another does, order the two with \`${streamWait}\`, which does not block the host.`;
  if (example.hostWork) {
    const hostWait = isPython ? 'its `synchronize()`' : '`cudaStreamSynchronize`';
    return `Wait only for the stream that uses host memory, with ${hostWait}. ${betweenStreams}`;
  }
  if (lastSwitch > coversFrom) return `Remove this wait. ${betweenStreams}`;
  return 'Remove this wait: the work before and after it is on one stream, which keeps it in order.';
}

function advice(catalog: Catalog, site: Site, lastSwitch: Time): Report {
  const { event, time, spare, hostWork } = site.example;
  const share = Math.min(100, Math.round((100 * site.waitedNs) / (site.end - site.start)));
  const spent = `The host spent ${Math.round(site.waitedNs / 1e6)} ms in this wait, ${share}% of its loop's time`;
  const scope = 'context' in event.scope ? 'the whole GPU' : 'the stream';
  const call: Call = {
    ...{ kind: 'host-function', name: event.call, operator: null, stream: null },
    ...{ time, stack: event.stack, forwardStack: NO_STACK },
  };
  return {
    kind: 'needless-wait',
    severity: 'advice',
    count: site.count,
    message: `${spent}, though ${hostWork ? 'only one stream' : 'none of the work that it waited for'} used host memory.`,
    device: catalog.stream(spare.stream)?.device ?? null,
    address: null,
    size: null,
    earlier: hostWork
      ? callSide(hostWork, 'is all that the host may need', null)
      : callSide(spare, 'uses only GPU memory', null),
    later: callSide(call, `blocks the host until ${scope} is idle`, null),
    remedy: { type: 'words', fix: fixFor(catalog, site, lastSwitch) },
  };
}

function tally(accesses: readonly LiveAccess[]) {
  const seen = { deviceAccesses: 0, writesDevice: false, usesHost: false, isGuessed: false };
  for (const { access } of accesses) {
    const { block, known, mode } = access;
    const isHosts = isHostAccessible(block);
    seen.isGuessed ||= known === 'guessed';
    seen.usesHost ||= isHosts;
    seen.writesDevice ||= !isHosts && mode !== 'read';
    if (!isHosts) seen.deviceAccesses++;
  }
  return seen;
}

/** A line keeps blocking the host on a device or a stream, for work whose results only the GPU goes on to use. */
export function needlessWait({ catalog, host }: RuleContext): Rule {
  const streams = new Map<StreamId | null, InFlight>();
  /** By line. Null once one of its waits may have been needed. */
  const sites = new Map<string, Site | null>();
  let previous: Call | undefined;
  /** When work last followed work of another stream. */
  let lastSwitch = 0;
  let latest: { line: string; waitedNs: number; callsSince: number } | undefined;
  let sharesMemory = false;

  const isRunning = (stamp: Stamp | undefined): boolean => stamp !== undefined && !precedes(stamp, host);

  /** Undefined if the host may need it as it is. */
  function judge(event: HostSyncEvent, time: Time): Wait | undefined {
    const running = [...streams.values()].sort((a, b) => b.call.time - a.call.time);
    if (running.some(({ opaque }) => isRunning(opaque))) return undefined;
    const [needed, ...more] = running.flatMap(({ hostWork }) =>
      hostWork && isRunning(hostWork.stamp) ? hostWork : [],
    );
    const { scope } = event;
    if (more.length > 0 || (needed && 'stream' in scope)) return undefined;
    const spare = running.find(({ call, stamp }) => {
      if ('stream' in scope) return call.stream === scope.stream;
      return !needed || (call.stream !== needed.call.stream && !precedes(stamp, needed.clock));
    });
    return spare && { event, time, spare: spare.call, hostWork: needed?.call };
  }

  return {
    queued(work, { call, stamp, clock, accesses }) {
      const { deviceAccesses, writesDevice, usesHost, isGuessed } = tally(accesses);
      const { kind, stream } = call;
      let inFlight = streams.get(stream);
      if (inFlight === undefined) streams.set(stream, (inFlight = { call, stamp }));
      inFlight.call = call;
      inFlight.stamp = stamp;
      // Pageable memory is no block.
      if (usesHost || (kind === 'copy' && deviceAccesses < Math.max(2, work.accesses.length))) {
        inFlight.hostWork = { call, stamp, clock: clock.copy() };
      }
      const isUnknown = kind === 'kernel' && !call.watched && (isGuessed || (!deviceAccesses && isHandWritten(call)));
      if (isUnknown || kind === 'host-function' || kind === 'collective') inFlight.opaque = stamp;
      const isDownload = kind === 'copy' && !writesDevice;
      if (previous && previous.stream !== stream) lastSwitch = call.time;
      previous = call;
      if (latest && ++latest.callsSince <= CALLS_UNTIL_DOWNLOAD && isDownload) {
        const site = sites.get(latest.line);
        if (site) site.waitedNs -= latest.waitedNs;
        latest.waitedNs = 0;
      }
    },

    hostBlocked(event, time) {
      const { waitedNs, stack, scope } = event;
      for (const [stream, { stamp }] of streams) if (!isRunning(stamp)) streams.delete(stream);
      // A wait for an event is as narrow as the host can make it.
      if (waitedNs === undefined || 'event' in scope || streams.size === 0) return;
      const line = catalog.lineKey(stack);
      let site = sites.get(line);
      if (site === null) return;
      // An operator that waits on its own line, as `nonzero` does, needs a result.
      const wait = previous?.stack === stack && previous.kind === 'copy' ? undefined : judge(event, time);
      if (wait === undefined) return void sites.set(line, null);
      if (site === undefined) {
        const coversFrom = [...streams.values()].reduce((first, { call }) => Math.min(first, call.time), time);
        sites.set(
          line,
          (site = { example: wait, start: time - waitedNs, end: time, count: 0, waitedNs: 0, coversFrom }),
        );
      }
      if (wait.hostWork && !site.example.hostWork) site.example = wait;
      site.end = time;
      site.count++;
      site.waitedNs += waitedNs;
      latest = { line, waitedNs, callsSince: 0 };
    },

    // Some releases need the work on their memory to have ended.
    releasing() {
      if (latest?.callsSince === 0) sites.set(latest.line, null);
    },

    // The host may be telling another process that the work is done.
    shared() {
      sharesMemory = true;
    },

    conclude: () =>
      [...sites.values()].flatMap((site) => {
        if (site === null || sharesMemory || site.count < LEAST_REPEATS) return [];
        if (site.waitedNs < Math.max(LEAST_WAITED_NS, LEAST_SHARE * (site.end - site.start))) return [];
        const { stack } = site.example.event;
        return isUsersOwn(catalog, stack) && !isForTiming(catalog, stack) ? advice(catalog, site, lastSwitch) : [];
      }),
  };
}
