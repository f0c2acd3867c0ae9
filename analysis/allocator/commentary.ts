// Puts predictions into words, with what they cannot be trusted for.
import { formatBytes, formatShare, plural } from '../units.ts';
import { asAssignment } from './environment.ts';
import type { Choice, DevicePredictions, Fidelity, Peaks, Prediction } from './predictions.ts';
import type { Script } from './script.ts';
import { recordedSettings } from './settings.ts';

/** A saving below this share is not worth a change of settings. */
const WORTHWHILE = 0.02;

export function fidelityStatement(figures: Omit<Fidelity, 'statement'>): string {
  const placed = `${figures.samePlacement === 1 ? 'every block' : `${Math.floor(figures.samePlacement * 100)}% of blocks`} at the recorded address`;
  if (figures.exact) return `Replaying the recorded settings gives both recorded peaks to the byte, with ${placed}.`;
  const error = (replayed: number, recorded: number) =>
    replayed === recorded
      ? 'exactly'
      : `${formatBytes(Math.abs(replayed - recorded))} (${formatShare(Math.abs(replayed - recorded), recorded)}) too ${replayed > recorded ? 'high' : 'low'}`;
  const reserved = error(figures.replayedPeakReservedBytes, figures.recordedPeakReservedBytes);
  const allocated = error(figures.replayedPeakAllocatedBytes, figures.recordedPeakAllocatedBytes);
  return `Replaying the recorded settings gives the reserved peak ${reserved} and the allocated peak ${allocated}, with ${placed}. Predictions may be off by as much.`;
}

interface Comparison extends Pick<DevicePredictions, 'baseline' | 'choices' | 'recordedOoms'> {
  ranked: boolean;
  /** The question was about no limit. */
  unlimited: boolean;
  /** For a history that starts mid-run, the recorded settings from the same tidy start as the others. */
  packed: Pick<Peaks, 'peakReservedBytes'> | null;
}

/** Whether a choice is worth a change from the recorded settings, under the same limit. */
function helps(choice: Choice, { baseline, choices, packed }: Comparison): boolean {
  const current = choices.find(({ conf }) => conf === baseline.conf) ?? baseline;
  if (current.outOfMemory) return true;
  if (choice.oomsAvoided !== current.oomsAvoided) return choice.oomsAvoided > current.oomsAvoided;
  if (choice.stalls !== current.stalls) return choice.stalls < current.stalls;
  const reference = Math.min(current.peakReservedBytes, packed?.peakReservedBytes ?? Infinity);
  return choice.peakReservedBytes < reference * (1 - WORTHWHILE);
}

/** The verdict, and the choices with a line to copy for each that it does not reject. */
export function judge<C extends Choice>(comparison: Comparison & { choices: C[] }): { choices: C[]; verdict: string } {
  const { recordedOoms, ranked } = comparison;
  const fails = (choice: Choice) => choice.outOfMemory !== null || (recordedOoms > 0 && choice.oomsAvoided === 0);
  const isOffered = (choice: Choice) => choice.conf !== '' && !fails(choice) && (!ranked || helps(choice, comparison));
  const all: C[] = comparison.choices;
  return {
    choices: all.map((choice) => ({ ...choice, assignment: isOffered(choice) ? asAssignment(choice.conf) : null })),
    verdict: verdict(comparison),
  };
}

function verdict(comparison: Comparison): string {
  const { baseline, choices, recordedOoms, ranked, unlimited } = comparison;
  const first = choices[0]!;
  const subject = first.conf ? `\`${first.conf}\`` : 'the default settings';
  const lifted = unlimited && !first.limit ? ' under no limit' : '';
  const under = first.limit && !first.limit.inferred ? ` under a limit of ${formatBytes(first.limit.bytes)}` : lifted;
  if (first.outOfMemory) {
    const where = `a request for ${formatBytes(first.outOfMemory.requestBytes)} fails after ${plural(first.outOfMemory.allocation, 'allocation')}`;
    return ranked
      ? `No usual setting fits${under}: at best, with ${subject}, ${where}. Live memory has to shrink.`
      : `With ${subject}${under} the run is out of memory: ${where}.`;
  }
  const change = first.peakReservedBytes - baseline.peakReservedBytes;
  const size = `${formatBytes(Math.abs(change))} (${formatShare(Math.abs(change), baseline.peakReservedBytes)})`;
  const moved = change === 0 ? 'as recorded' : `${size} ${change < 0 ? 'less' : 'more'} than recorded`;
  const stalls = first.stalls ? `, after ${plural(first.stalls, 'stall')} to release cached memory` : '';
  const peak = `With ${subject}${under} the reserved peak is ${formatBytes(first.peakReservedBytes)}, ${moved}${stalls}.`;
  const failing = recordedOoms - first.oomsAvoided;
  if (ranked && recordedOoms > 0 && first.oomsAvoided === 0) {
    return 'No usual setting avoids the recorded out-of-memory error. Raise the limit or hold less memory.';
  }
  const ooms =
    recordedOoms === 0
      ? ''
      : failing === 0
        ? ` What ran out of memory now fits, though the trace cannot show what the program would have asked for next.`
        : ` ${failing === recordedOoms ? 'What ran out of memory still fails' : `Of ${recordedOoms} failed requests, ${failing} still fail`}.`;
  if (!ranked) return peak + ooms;

  if (!helps(first, comparison))
    return `Keep the recorded settings: no usual choice is ${WORTHWHILE * 100}% better${under}.`;
  return `${peak}${ooms} ${first.conf ? `Set \`${asAssignment(first.conf)}\`.` : 'Unset `PYTORCH_CUDA_ALLOC_CONF`.'}`;
}

type Ending = Pick<Prediction, 'peakReservedBytes' | 'outOfMemory' | 'oomsAvoided'>;

function addressCaveat(choice: Ending, reordered: Ending): string | null {
  const lead =
    'Ties between free blocks depend on where the driver puts segments, which varies from run to run. In another order';
  if (!choice.outOfMemory !== !reordered.outOfMemory || choice.oomsAvoided !== reordered.oomsAvoided) {
    const worse = reordered.outOfMemory || reordered.oomsAvoided < choice.oomsAvoided;
    return `${lead} it ${worse ? 'runs out of memory' : 'fits'}, so this is a close call.`;
  }
  const moved = Math.abs(reordered.peakReservedBytes / choice.peakReservedBytes - 1) > WORTHWHILE;
  return moved && !choice.outOfMemory
    ? `${lead} the reserved peak is ${formatBytes(reordered.peakReservedBytes)}.`
    : null;
}

export function caveats(
  script: Script,
  choices: Prediction[],
  packed: Peaks | null,
  reordered: Ending | null,
): string[] {
  const { history, cache, limitChanged } = script;
  const inferred = choices.find((choice) => choice.limit?.inferred)?.limit;
  const idleCollection = choices.some(
    ({ conf, limit }) => recordedSettings(conf).garbageCollectionThreshold > 0 && limit?.kind !== 'process',
  );
  const overCard = choices[0]!.peakReservedBytes > (history.totalBytes ?? Infinity);
  return [
    reordered && addressCaveat(choices[0]!, reordered),
    packed &&
      `The history starts mid-run, with ${formatBytes(cache.initialReserved)} already reserved. Other settings are replayed as if the blocks live at that point had just been allocated, which flatters them: from that start the recorded settings reserve ${formatBytes(packed.peakReservedBytes)}. Record from the start for a firm answer.`,
    inferred &&
      `The recorded run met a limit between ${formatBytes(inferred.inferred!.from)} and ${formatBytes(inferred.inferred!.to)}. Predictions assume ${formatBytes(inferred.bytes)}; give another limit, or "none", to change that.`,
    limitChanged &&
      'The memory available changed during the run. Releases that it forced are replayed as cache flushes, and failed requests are left out.',
    idleCollection &&
      'PyTorch applies `garbage_collection_threshold` only under a per-process limit, and there is none here.',
    overCard && `The predicted peak is more than the card's ${formatBytes(history.totalBytes!)}.`,
    !history.sees.requestedSizes && 'The trace lacks requested sizes, so the rounded ones stand in for them.',
  ].filter((caveat) => typeof caveat === 'string');
}

/** Sets a prediction beside the recorded run. */
export function compared(choice: Prediction, baseline: Prediction, recordedOoms: number): Choice {
  const recorded = choice.conf === baseline.conf && choice.limit?.bytes === baseline.limit?.bytes;
  const change = choice.peakReservedBytes - baseline.peakReservedBytes;
  const size = formatShare(Math.abs(change), baseline.peakReservedBytes);
  const share = change === 0 ? '0%' : size.startsWith('<') ? size : `${change < 0 ? '-' : '+'}${size}`;
  return {
    ...choice,
    name: choice.conf || 'default settings',
    recorded,
    change: recorded || choice.outOfMemory ? '' : share,
    outcome: outcomeOf(choice, recordedOoms),
    assignment: null,
  };
}

function outcomeOf({ outOfMemory, oomsAvoided, stalls, limit }: Prediction, recordedOoms: number): string {
  if (outOfMemory) return `out of memory after ${plural(outOfMemory.allocation, 'allocation')}`;
  if (oomsAvoided < recordedOoms) return 'out of memory, as recorded';
  if (stalls > 0) return `fits, with ${plural(stalls, 'stall')}`;
  return limit || recordedOoms > 0 ? 'fits' : '';
}
