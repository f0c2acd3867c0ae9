// One setting has to serve every rank, so each is judged by the rank that fares worst under it.
import { sumOf } from '../sum.ts';
import { formatCount, plural } from '../units.ts';
import { compared, judge } from './commentary.ts';
import type { Choice, DevicePredictions, JobChoice, JobPredictions } from './predictions.ts';
import { byMerit, type Question } from './what-if.ts';

export interface ReplayedGpu {
  process: string;
  device: number;
  /** Equal for the dumps of one process. */
  life: number;
  replay: DevicePredictions;
}

const CAVEATS_SHOWN = 5;

const countGpus = (gpus: ReplayedGpu[]) => new Set(gpus.map(({ life, device }) => `${life} ${device}`)).size;

const most = (numbers: number[]) => numbers.reduce((a, b) => Math.max(a, b));

function worstOf(gpus: ReplayedGpu[], pick: (replay: DevicePredictions) => Choice): JobChoice {
  const all = gpus.map(({ process, device, replay }) => ({
    process,
    device,
    own: pick(replay),
    recordedOoms: replay.recordedOoms,
  }));
  // A rank that had no failure to avoid is no worse for avoiding none.
  const merit = ({ own, recordedOoms }: (typeof all)[number]) => ({
    ...own,
    oomsAvoided: own.oomsAvoided - recordedOoms,
  });
  const { process, device, own } = all.reduce((a, b) => (byMerit(merit(b), merit(a)) > 0 ? b : a));
  return {
    ...own,
    worst: { process, device },
    peakAllocatedBytes: most(all.map((each) => each.own.peakAllocatedBytes)),
    peakReservedBytes: most(all.map((each) => each.own.peakReservedBytes)),
    stalls: most(all.map((each) => each.own.stalls)),
    oomsAvoided: sumOf(all, (each) => each.own.oomsAvoided),
  };
}

function fidelityOf(gpus: ReplayedGpu[]): string {
  const inexact = gpus.filter(({ replay }) => !replay.fidelity.exact);
  const error = ({ replay: { fidelity } }: ReplayedGpu) =>
    Math.abs(fidelity.replayedPeakReservedBytes - fidelity.recordedPeakReservedBytes);
  if (inexact.length === 0)
    return `Replaying the recorded settings gives both recorded peaks of every GPU to the byte.`;
  const worst = inexact.reduce((a, b) => (error(b) > error(a) ? b : a));
  return `The model is not exact for ${formatCount(countGpus(inexact))} of ${plural(countGpus(gpus), 'GPU')}, and furthest off for ${worst.process}. ${worst.replay.fidelity.statement}`;
}

/** The worst rank's first. Others that differ only in their figures are left out. */
function caveatsOf(gpus: ReplayedGpu[], worst: JobChoice['worst']): string[] {
  const all = gpus
    .toSorted((a, b) => Number(b.process === worst.process) - Number(a.process === worst.process))
    .flatMap(({ process, replay }) => replay.caveats.map((text) => ({ process, text })));
  return [...Map.groupBy(all, ({ text }) => text.replace(/[\d.]+ \w*B/g, '')).values()]
    .slice(0, CAVEATS_SHOWN)
    .map(([first, ...others]) =>
      others.length + 1 === gpus.length && others.every(({ text }) => text === first!.text)
        ? first!.text
        : `${first!.process}: ${first!.text}`,
    );
}

export function judgeJob(gpus: ReplayedGpu[], question: Question): JobPredictions {
  const recordedOoms = sumOf(gpus, ({ replay }) => replay.recordedOoms);
  const recorded = worstOf(gpus, (replay) => replay.baseline);
  const beside = (choice: JobChoice): JobChoice => ({ ...choice, ...compared(choice, recorded, recordedOoms) });
  const under = (conf: string) => (replay: DevicePredictions) => replay.choices.find((choice) => choice.conf === conf);
  const choices = gpus[0]!.replay.choices
    .filter(({ conf }) => gpus.every(({ replay }) => under(conf)(replay)))
    .map(({ conf }) => beside(worstOf(gpus, (replay) => under(conf)(replay)!)))
    .sort((a, b) => byMerit(a, b) || Number(b.recorded) - Number(a.recorded));
  const baseline = beside(recorded);
  const tidy = gpus.some(({ replay }) => replay.tidyReservedBytes !== null);
  const packed = tidy
    ? {
        peakReservedBytes: most(
          gpus.map(({ replay }) => replay.tidyReservedBytes ?? replay.baseline.peakReservedBytes),
        ),
      }
    : null;
  return {
    gpus: countGpus(gpus),
    exact: gpus.every(({ replay }) => replay.fidelity.exact),
    recordedOoms,
    statement: fidelityOf(gpus),
    baseline,
    ...judge({
      baseline,
      choices,
      recordedOoms,
      ranked: question.conf === undefined,
      unlimited: question.limitBytes === null,
      packed,
    }),
    caveats: caveatsOf(gpus, choices[0]!.worst),
  };
}
