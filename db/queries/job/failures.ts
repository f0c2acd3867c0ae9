// Which processes ran out of memory, and which died first.
import { firstIndex } from '../../../analysis/allocator/history.ts';
import { CallSites, siteName } from '../../../analysis/explain/call-sites.ts';
import { realFailures } from '../../../analysis/explain/oom.ts';
import type { Ending } from '../../../analysis/job/ending.ts';
import type { Death, OutOfMemory } from '../../../analysis/job/job.ts';
import { survivalOf } from '../../../analysis/job/survival.ts';
import { ID_SPAN } from '../../ids.ts';
import { historyOf } from '../insights/devices.ts';
import { overview } from '../overview.ts';
import { perTrace, type StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { countedFailures } from './counted-failures.ts';
import { lives, members, roster } from './roster.ts';

function lastFailure(trace: StoredTrace, view: DeviceView): OutOfMemory[] {
  const history = historyOf(trace, view);
  const failures = realFailures(history);
  const last = failures.at(-1);
  if (!last) return [];
  const { id, name, exitStatus, killed, kernelsSinceOom } = members(trace).get(view.process)!;
  const { count, allocTime, stack } = history.blocks;
  const next = firstIndex(count, (i) => allocTime[i]! > last.time);
  const work = count - next + kernelsSinceOom;
  const retried = last.stack !== 0 && stack.includes(last.stack, next);
  // The line that `explain` blames.
  const sites = new CallSites(history, []);
  const { site } = sites.callSite([sites.origin(last.stack, last.pool)]);
  return [
    {
      ...{ process: name, processId: id, device: view.device },
      ...survivalOf({ work, retried, exitStatus, killed }),
      ...{
        exitStatus,
        count: failures.length,
        requestBytes: last.size,
        name: site && siteName(site),
        site,
        time: last.time,
      },
    },
  ];
}

const outOfMemory = perTrace((trace): OutOfMemory[] => {
  const failed = new Set(
    trace.driver
      .all<{ key: string }>(`SELECT DISTINCT (id / ${ID_SPAN}) || ' ' || device AS key FROM _oom`)
      .map(({ key }) => key),
  );
  const views = Map.groupBy(
    overview(trace).devices.filter(({ process, device }) => failed.has(`${process} ${device}`)),
    ({ process }) => process,
  );
  return lives(trace)
    .flatMap((dumps) => {
      const all = dumps.flatMap((dump) => [
        ...countedFailures(trace, dump),
        ...(views.get(dump.id) ?? []).flatMap((view) => lastFailure(trace, view)),
      ]);
      // A later dump repeats an earlier one's history, and shows that the process outlived that.
      return [...new Map(all.map((oom) => [oom.device, oom])).values()].map((oom): OutOfMemory =>
        oom.processId === dumps.at(-1)!.id ? oom : { ...oom, survived: true, then: 'went-on' },
      );
    })
    .sort((a, b) => Number(a.survived) - Number(b.survived) || a.time - b.time);
});

function shareClock(trace: StoredTrace, processes: number[]): boolean {
  const dated = new Set(
    trace.driver.all<{ id: number }>('SELECT id FROM _process WHERE origin_unix_ns NOTNULL').map(({ id }) => id),
  );
  return processes.every((id) => dated.has(id) && members(trace).get(id)!.sees.clock);
}

/** The others run on until they wait for it, so the first to fail is the first whose kernels stop. */
function diedFirst(trace: StoredTrace): Death | null {
  const fatal = outOfMemory(trace).filter(({ survived }) => !survived);
  const ranOut = new Set(fatal.map(({ processId }) => processId));
  const failed = lives(trace)
    .map((dumps) => dumps.at(-1)!)
    .filter(({ id, killed, exitStatus }) => killed || exitStatus || ranOut.has(id));
  const rivals = ranOut.size > 0 ? [...ranOut] : failed.map(({ id }) => id);
  if (rivals.length === 0 || (rivals.length > 1 && !shareClock(trace, rivals))) return null;
  const first = fatal[0]
    ? members(trace).get(fatal[0].processId)!
    : failed
        .map((member) => ({
          member,
          time: trace.clock(member.id).offset + (member.lastKernelTime ?? trace.clock(member.id).end),
        }))
        .reduce((a, b) => (b.time < a.time ? b : a)).member;
  const cause = fatal[0] ? 'out-of-memory' : first.exitStatus ? 'exited' : 'killed';
  return { process: first.name, processId: first.id, cause, exitStatus: first.exitStatus, failed: failed.length };
}

export const ending = perTrace((trace): Ending => {
  const death = diedFirst(trace);
  const all = lives(trace);
  return {
    ...roster(trace),
    outOfMemory: outOfMemory(trace),
    // A lone process's other ends have lines of their own: an OOM, or a log that is cut short.
    diedFirst: all.length > 1 || death?.cause === 'exited' ? death : null,
    cutShort: all
      .flat()
      .filter(({ notes }) => !overview(trace).growing && notes.some(({ kind }) => kind === 'cut-short'))
      .map(({ name }) => name),
  };
});
