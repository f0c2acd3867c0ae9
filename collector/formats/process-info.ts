import { basename } from 'node:path';
import type { Coverage, ProcessInfo } from '../../analysis/events.ts';
import type { Input } from '../format.ts';
import { dumpInPath, rankInPath } from '../path-hints.ts';
import { UNLABELLED, type Writer } from './syntax/writers.ts';

type Known = Partial<Omit<ProcessInfo, 'sees'>> & { sees: Partial<Coverage> };

const SEES_NOTHING: Coverage = {
  clock: false,
  addresses: false,
  lifetimes: false,
  requestedSizes: false,
  allocatedSizes: false,
  reservedSizes: false,
  streams: false,
  stacks: false,
  accesses: false,
};

/** A process about which nothing is claimed beyond what is `known`, and what its `writer`'s label tells. */
export function processInfo(input: Input, format: string, known: Known, writer: Writer = UNLABELLED): ProcessInfo {
  const unnamed = writer.label !== '' && writer.rank === null && writer.pid === null;
  const dump = dumpInPath(input.path);
  return {
    format,
    file: basename(input.path) + (unnamed && writer.host === null ? ` ${writer.label}` : ''),
    pid: writer.pid,
    host: writer.host,
    command: null,
    originUnixNs: null,
    levels: 'summed',
    startsMidRun: true,
    ...known,
    rank: known.rank ?? writer.rank ?? rankInPath(input.path),
    ...(dump && { dump }),
    sees: { ...SEES_NOTHING, ...known.sees },
  };
}
