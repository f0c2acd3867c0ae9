// All that `explain` says about one device.
import { Replayer, whyNotReplayable } from '../allocator/what-if.ts';
import type { Peak } from '../records.ts';
import type { DeviceAnswers } from './answers.ts';
import { fitBatch } from './batch.ts';
import { CallSites, type History } from './call-sites.ts';
import { type CardReading, chooseReading, explainCard } from './card.ts';
import { explainHeldBack } from './held-back.ts';
import { explainHole } from './holes.ts';
import { explainGrowth } from './leaks.ts';
import { explainOoms, realFailures } from './oom.ts';
import { explainPeak } from './peak.ts';
import { type Loop, repeatedCalls } from './repetition.ts';
import type { SourceLine } from './savings/holding.ts';
import { explainSavings } from './savings/savings.ts';
import type { Uses } from './savings/uses.ts';
import { type Annotation, findLoops } from './steps.ts';
import { guessWorkspaces } from './workspaces.ts';

export interface DeviceFacts {
  history: History;
  /** Installed packages that count as the user's code. */
  ownPackages: string[];
  uses: Uses | null;
  sourceLine: SourceLine;
  annotations: Annotation[];
  cardReadings: CardReading[];
  peak: Peak | null;
  peakReservedBytes: number | null;
  endTime: number;
}

/** A device's blocks by the lines that an explanation names for them. */
export function explainedSites(history: History, uses: Uses | null, ownPackages: string[] = []): CallSites {
  const sites = new CallSites(history, ownPackages);
  const guessed = uses ? null : guessWorkspaces(sites);
  sites.setWorkspacesApart((block) => uses?.isCublasWorkspace(block) ?? guessed!.has(block));
  return sites;
}

/** `loops` serve the process's pinned memory, whose own blocks do not show the steps. */
export function explainDevice(facts: DeviceFacts): DeviceAnswers & { loops: Loop[] } {
  const { history, uses, sourceLine, annotations, peak, peakReservedBytes, endTime } = facts;
  const sites = explainedSites(history, uses, facts.ownPackages);
  let replayer: Replayer | null | undefined;
  const model = () => (replayer === undefined ? (replayer = trustedModel(history)) : replayer);
  const failures = realFailures(history);
  const loops = findLoops(sites, annotations);
  const growth = explainGrowth(sites, loops);
  const cure = failures.length > 0 ? model()?.cure() : undefined;
  const interruptions = [...failures.map(({ time }) => time), ...(uses?.unseen.includes('cut-short') ? [endTime] : [])];
  const failure = failures[0] && { ...failures[0], fitsWith: (times: Float64Array) => model()?.fitsWith(times) };
  const rounds = loops.length > 0 || !uses ? loops.map(({ boundaries }) => boundaries) : repeatedCalls(sites);
  const limit = failure && model()?.limit;
  const largestBatch = limit && loops[0] ? fitBatch(sites, loops[0].boundaries, failure, limit) : null;
  const reading = chooseReading(facts.cardReadings, failure?.time);
  const card = reading ? explainCard(sites, facts.cardReadings, reading, peakReservedBytes ?? 0) : null;
  const ooms = explainOoms(sites, failures, {
    allowedBytes: peakReservedBytes ?? 0,
    cure,
    leaks: growth.leaks,
    largestBatch,
    card,
  });
  return {
    ...explainSavings(sites, { uses, sourceLine, peak, failure, interruptions, loops: rounds }),
    peak: peak && peak.bytes > 0 ? explainPeak(sites, peak, peakReservedBytes, ooms) : null,
    ooms,
    growth,
    loops,
    hole: explainHole(sites, peakReservedBytes),
    card,
    heldBack: explainHeldBack(
      sites,
      { peakLiveBytes: peak?.bytes ?? 0, endTime },
      () => model()?.reservedForDeferredFrees() ?? null,
    ),
  };
}

/** Advice rests on the allocator model only where it reproduces the recorded run. */
function trustedModel(history: History): Replayer | null {
  if (whyNotReplayable(history)) return null;
  const replayer = new Replayer(history);
  return replayer.fidelity.exact ? replayer : null;
}
