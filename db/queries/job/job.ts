// The job as a whole: who is missing, who failed, who is fullest, and how its dumps grew.
import { compareSites } from '../../../analysis/explain/diff.ts';
import type { DumpSeries, Excess, Fullest, Job } from '../../../analysis/job/job.ts';
import { ranksOf } from '../../../analysis/job/ranks.ts';
import { ALIKE } from '../../../analysis/job/words.ts';
import { fullestOf, gpus, livePeak } from '../insights/devices.ts';
import { sitesAt, type PlainMoment } from '../insights/profile.ts';
import { lastLevels } from '../series.ts';
import { perTrace, type StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { ending } from './failures.ts';
import { lives, members, roster } from './roster.ts';

const LINES_NAMED = 3;
/** A line is named if it has this share of a difference. */
const TELLING = 0.05;

const gpusByProcess = perTrace((trace) => Map.groupBy(gpus(trace), ({ process }) => process));

function excess(trace: StoredTrace, more: DeviceView, less: DeviceView, at: PlainMoment, total: number): Excess[] {
  return compareSites(sitesAt(trace, less, at), sitesAt(trace, more, at))
    .sites.filter(({ deltaBytes }) => deltaBytes >= total * TELLING)
    .slice(0, LINES_NAMED)
    .map(({ name, site, deltaBytes }) => ({ name, site, bytes: deltaBytes }));
}

function fullest(trace: StoredTrace): Fullest | null {
  const [first, ...others] = lives(trace)
    .flatMap((dumps) => fullestOf(dumps.flatMap(({ id }) => gpusByProcess(trace).get(id) ?? [])) ?? [])
    .map((gpu) => ({ gpu, bytes: livePeak(gpu)?.bytes ?? 0 }))
    .sort((a, b) => b.bytes - a.bytes);
  const typical = others[Math.floor(others.length / 2)];
  if (!first || !typical || first.bytes === 0) return null;
  const named = ({ gpu, bytes }: typeof first) => ({
    ...{ process: members(trace).get(gpu.process)!.name, processId: gpu.process, device: gpu.device, bytes },
  });
  const gap = first.bytes - typical.bytes;
  const ranks = new Set(lives(trace).flatMap((dumps) => dumps[0]!.rank ?? []));
  return {
    ...named(first),
    amongRanks: ranks.size === lives(trace).length,
    leastBytes: others.at(-1)!.bytes,
    typical: named(typical),
    excess: gap > first.bytes * ALIKE ? excess(trace, first.gpu, typical.gpu, 'peak', gap) : [],
  };
}

function dumpSeries(trace: StoredTrace): (DumpSeries & { views: DeviceView[] })[] {
  return lives(trace)
    .filter((dumps) => dumps.length > 1)
    .flatMap((own) => {
      const { rank, file } = own[0]!;
      const all = own.flatMap(({ id }) => gpusByProcess(trace).get(id) ?? []);
      return [...Map.groupBy(all, ({ device }) => device)].flatMap(([device, views]) => {
        const dumps = views.map((view) => {
          const levels = lastLevels(trace, view);
          return {
            name: members(trace).get(view.process)!.dump!,
            processId: view.process,
            liveBytes: view.peaks.allocated ? levels.allocated : levels.requested,
            reservedBytes: view.peaks.reserved && levels.reserved,
          };
        });
        const growthBytes = dumps.at(-1)!.liveBytes - dumps[0]!.liveBytes;
        return dumps.length > 1
          ? { process: rank === null ? file : `rank ${rank}`, device, dumps, growthBytes, views }
          : [];
      });
    })
    .sort((a, b) => b.growthBytes - a.growthBytes);
}

/** A dump that was written at a failure is one rank's alone, and a damaged one is named as such. */
function lackingDump(trace: StoredTrace): Job['lackingDump'] {
  const damaged = new Set(roster(trace).damaged.map(({ rank }) => rank));
  const ranked = lives(trace).flatMap((own) => {
    const { rank } = own[0]!;
    return rank === null
      ? []
      : { rank, dumps: own.flatMap(({ dump }) => (dump?.endsWith('_exit') ? [] : (dump ?? []))) };
  });
  const longest = ranked.reduce((most, { dumps }) => (dumps.length > most.length ? dumps : most), [] as string[]);
  const earlier = new Set(longest.slice(0, -1));
  const behind = ranked.filter(({ rank, dumps }) => earlier.has(dumps.at(-1)!) && !damaged.has(rank));
  return behind.length > 0 ? { dump: longest.at(-1)!, ranks: ranksOf(behind.map(({ rank }) => rank)) } : null;
}

export const job = perTrace((trace): Job => {
  const series = dumpSeries(trace);
  const [most] = series;
  return {
    ...ending(trace),
    lackingDump: lackingDump(trace),
    fullest: fullest(trace),
    series: series.map(({ process, device, dumps, growthBytes }) => ({ process, device, dumps, growthBytes })),
    grewAt:
      most && most.growthBytes > 0 ? excess(trace, most.views.at(-1)!, most.views[0]!, 'end', most.growthBytes) : [],
  };
});
