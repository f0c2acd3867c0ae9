// The figures in PyTorch's out-of-memory message. Each is looked for alone, since releases add, drop and reword them.
import { isDeepStrictEqual } from 'node:util';
import type { StatedMemory } from '../../../analysis/events.ts';
import { deviceNumber } from '../syntax/numbers.ts';
import { PRINTED_SIZE, printedBytes } from '../syntax/printed-size.ts';

export const MESSAGE_START = /\b(?:CUDA|HIP|XPU) out of memory\.|would exceed allowed memory\. \(out of memory\)/;
/** The words after the last figure that is read. */
export const MESSAGE_END = /but unallocated|in total by PyTorch|(?:B|bytes) cached\)|PyTorch limit/;

/** A pattern for each wording, with # where the size stands. */
const figure = (...wordings: string[]) => {
  const patterns = wordings.map((wording) => new RegExp(wording.replace('#', `(?<![\\d.,])(${PRINTED_SIZE})`)));
  return (text: string) => printedBytes(patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean));
};

// Where there are three, they are the wordings since 2.1, up to 2.0, and of backend:cudaMallocAsync.
const request = figure('Tried to allocate #', 'Requested ?: #');
const capacity = figure('total capaci?ty of #', '# total capacity', 'Device limit ?: #');
const free = figure('of which # is free', '; # free', String.raw`Free \(according to \w+\) ?: #`);
const allocated = figure('# is allocated by PyTorch', '# already allocated', 'Currently allocated ?: #');
const unallocated = figure('# is reserved by PyTorch but unallocated', String.raw`# cached\)`);
const reserved = figure('# reserved in total');
const allowed = figure('# allowed;');
const inPrivatePools = figure('with # allocated in private pools');
const thisProcess = figure('this process has # memory in use');
const PROCESS = new RegExp(String.raw`Process (\d{1,10}) has (${PRINTED_SIZE}) memory in use`, 'g');
const DEVICE = /\bGPU (\d{1,9})(?:;| has)|Allocation on device (\d{1,9}) /;
/** Release 2.3 prints the number as a control character, so that GPU 0's message ends there. */
const DEVICE_BYTE = /\bGPU (\p{Cc}) has/u;

export interface Message {
  device: number | undefined;
  requestBytes: number;
  totalBytes: number | undefined;
  freeBytes: number | undefined;
  reservedBytes: number | undefined;
  stated: StatedMemory;
}

/** `text` has single spaces. Null if it does not say what was asked for. */
export function parseMessage(text: string): Message | null {
  const requestBytes = request(text);
  if (requestBytes === undefined) return null;
  const [inUse, spare] = [allocated(text), unallocated(text)];
  const reservedBytes = reserved(text) ?? (inUse === undefined || spare === undefined ? undefined : inUse + spare);
  // What PyTorch calls allocated in private pools is their free blocks, which it adds to the allocated bytes.
  const idle = inPrivatePools(text);
  const gpu = DEVICE.exec(text)?.slice(1).find(Boolean);
  return {
    device: gpu ? deviceNumber(gpu) : DEVICE_BYTE.exec(text)?.[1]!.charCodeAt(0),
    requestBytes,
    totalBytes: capacity(text),
    freeBytes: free(text),
    reservedBytes,
    stated: {
      liveBytes: inUse === undefined ? undefined : Math.max(0, inUse - (idle ?? 0)),
      cachedBytes: inUse === undefined || reservedBytes === undefined ? undefined : Math.max(0, reservedBytes - inUse),
      idleInPrivatePoolsBytes: idle,
      limitBytes: allowed(text) ?? (reservedBytes === undefined ? undefined : null),
      ...processes(text, reservedBytes),
    },
  };
}

/** Whether `part` states nothing that `whole` does not, as when it is the same message cut short. */
export function isPartOf(part: Message, whole: Message): boolean {
  const figures = ({ stated, ...rest }: Message) => ({ ...rest, ...stated });
  const all: Record<string, unknown> = figures(whole);
  return Object.entries(figures(part)).every(
    ([key, value]) => value === undefined || isDeepStrictEqual(value, all[key]),
  );
}

function processes(text: string, reservedBytes: number | undefined): StatedMemory {
  const listed = [...text.matchAll(PROCESS)]
    .map(([, pid, size]) => ({ pid: Number(pid), bytes: printedBytes(size) ?? 0 }))
    .sort((a, b) => b.bytes - a.bytes);
  const processBytes = thisProcess(text);
  if (processBytes !== undefined) return { processBytes, otherProcesses: listed };
  // In a container PyTorch does not know its own pid, and lists itself as any other. Only its size can tell it.
  const candidates = listed.filter(({ bytes }) => bytes >= (reservedBytes ?? Infinity));
  if (candidates.length !== 1) return {};
  return { processBytes: candidates[0]!.bytes, otherProcesses: listed.filter((one) => one !== candidates[0]) };
}
