import { settingsIn } from '../../../analysis/allocator/environment.ts';
import { judgeJob } from '../../../analysis/allocator/job-verdict.ts';
import { MiB, parseAllocatorSettings } from '../../../analysis/allocator/settings.ts';
import { type Question, Replayer, whyNotReplayable } from '../../../analysis/allocator/what-if.ts';
import { explainDevice } from '../../../analysis/explain/device.ts';
import { diffProfiles } from '../../../analysis/explain/diff.ts';
import { explainPinned } from '../../../analysis/explain/pinned.ts';
import type { Loop } from '../../../analysis/explain/repetition.ts';
import { parseBytes } from '../../../analysis/units.ts';
import type { Driver } from '../driver.ts';
import { lifeOf } from '../job/roster.ts';
import { overview } from '../overview.ts';
import { perTrace, storedTrace, type StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { gpus, historyOf, hosts, livePeak } from './devices.ts';
import type { DeviceWhatIf, Explanation, Insights, NamedDevice, WhatIf, WhatIfRequest } from './insights.ts';
import { profile } from './profile.ts';
import { readCard } from './read-card.ts';
import { readAnnotations } from './read-history.ts';
import { readUses } from './read-uses.ts';
import { stackedUsage } from './stacked-usage.ts';
import { steps } from './steps.ts';
import { withWholeLines } from './whole-lines.ts';

export function createInsights(driver: Driver): Insights {
  const trace = () => storedTrace(driver);
  return {
    explain: async (request) => (request?.own ? explain(trace(), request.own) : usualExplanation(trace())),
    whatIf: async (request) =>
      request.conf === undefined && request.limit === undefined
        ? ranking(trace())
        : whatIf(trace(), parseQuestion(request)),
    profile: async (request) => profile(trace(), request),
    steps: async (process) => steps(trace(), process),
    stackedUsage: async (request) => stackedUsage(trace(), request),
    diff: async ({ before, after }) => diffProfiles(before, after),
  };
}

/** PyTorch's smallest segment. A bare number below it cannot have been meant as bytes. */
const LEAST_BARE_LIMIT = 2 * MiB;

function parseLimit(text: string): number | null {
  if (text === 'none') return null;
  const bytes = parseBytes(text);
  if (Number(text) > 0 && bytes < LEAST_BARE_LIMIT) {
    throw new Error(`the limit "${text}" has no unit: do you mean ${text}GiB or ${text}MiB?`);
  }
  if (bytes === 0) throw new Error('a limit has to be above 0; "none" lifts it');
  return bytes;
}

/** Throws on settings or a limit that make no sense. */
export function parseQuestion({ conf: typed, limit }: WhatIfRequest): Question {
  const conf = typed && settingsIn(typed);
  if (conf !== undefined && parseAllocatorSettings(conf).backend !== 'native') {
    throw new Error('backend:cudaMallocAsync is not modelled: the driver keeps its rules to itself');
  }
  return { conf, limitBytes: limit === undefined ? undefined : parseLimit(limit.trim()) };
}

function explain(trace: StoredTrace, ownPackages: string[]): Explanation {
  const loopsOf = new Map<number, Loop[]>();
  const devices = gpus(trace).map((device) => {
    const { offset, end } = trace.clock(device.process);
    const history = historyOf(trace, device);
    const { loops, ...answers } = explainDevice({
      history,
      ownPackages,
      uses: readUses(trace, device, history),
      sourceLine: (file, line) => trace.stacks.sourceLine(file, line, device.process),
      annotations: readAnnotations(trace, device.process),
      cardReadings: readCard(trace, device),
      peak: livePeak(device),
      peakReservedBytes: device.peaks.reserved?.bytes ?? null,
      endTime: offset + end,
    });
    if (loops.length > 0) loopsOf.set(device.process, loops);
    return { ...named(trace, device), ...withWholeLines(trace, device, answers) };
  });
  const pinned = hosts(trace).map((host) => {
    const { process, processId } = named(trace, host);
    const answer = explainPinned({
      history: historyOf(trace, host),
      ownPackages,
      loops: loopsOf.get(host.process) ?? [],
      peak: livePeak(host)!,
      peakReservedBytes: host.peaks.reserved?.bytes ?? null,
    });
    return { process, processId, ...answer };
  });
  return { devices, pinned };
}

const usualExplanation = perTrace((trace) => explain(trace, []));

const ranking = perTrace((trace) => whatIf(trace, {}));

function whatIf(trace: StoredTrace, question: Question): WhatIf {
  const predict = (device: DeviceView): DeviceWhatIf => {
    const history = historyOf(trace, device);
    const notReplayed = whyNotReplayable(history);
    const replay = notReplayed ? null : new Replayer(history).answer(question);
    const first = replay?.choices[0];
    return {
      ...named(trace, device),
      allocations: first?.allocations ?? null,
      peakRequestedBytes: history.sees.requestedSizes ? (first?.peakRequestedBytes ?? null) : null,
      peakAllocatedBytes: first?.peakAllocatedBytes ?? null,
      peakReservedBytes: first?.peakReservedBytes ?? null,
      notReplayed,
      replay,
    };
  };
  const devices = gpus(trace).map(predict);
  const replayed = devices.flatMap(({ process, processId, device, replay }) =>
    replay ? { process, device, life: lifeOf(trace).get(processId)!, replay } : [],
  );
  return { devices, together: replayed.length > 1 ? judgeJob(replayed, question) : null };
}

function named(trace: StoredTrace, { process, device, name, totalBytes }: DeviceView): NamedDevice {
  const processName = overview(trace).processes.find(({ id }) => id === process)!.name;
  return { process: processName, processId: process, device, name, totalBytes };
}
