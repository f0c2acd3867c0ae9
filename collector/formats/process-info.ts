import { basename, dirname } from 'node:path';
import type { Coverage, ProcessInfo } from '../../analysis/events.ts';
import type { Input } from '../format.ts';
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
    rank: known.rank ?? writer.rank ?? rankIn(basename(input.path)) ?? rankIn(basename(dirname(input.path))),
    sees: { ...SEES_NOTHING, ...known.sees },
  };
}

function rankIn(name: string): number | null {
  const digits = /(?<![a-z])(?<!lora[-_])rank[-_=. ]?(\d{1,6})(?!\d)/i.exec(name)?.[1];
  return digits === undefined ? null : Number(digits);
}
