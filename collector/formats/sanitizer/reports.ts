// What compute-sanitizer's XML and text have in common: from its records to events.
import { basename } from 'node:path/win32';
import type { Address, Frame, OpenProcess, SanitizerEvent } from '../../../analysis/events.ts';
import type { Input } from '../../format.ts';
import { clipName, StackTable } from '../../tables/stack-table.ts';
import { processInfo } from '../process-info.ts';
import type { Writer } from '../syntax/writers.ts';
import { badAccess } from './bad-access.ts';
import { nvfuserWords } from './nvfuser.ts';

export type Level = 'error' | 'warning' | 'info';

/** What one GPU thread did. */
export interface DeviceAccess {
  /** "Read" or "Write". */
  direction: string;
  /** Innermost first. */
  frames: Frame[];
}

export interface Race {
  level: Level;
  first: DeviceAccess;
  second: DeviceAccess;
  /** An analysis record sums up hazards; a hazard record is one of them. */
  summarises: number | null;
  address: Address | null;
  hostFrames: Frame[];
}

export interface StreamRace {
  title: string;
  address: Address | null;
  size: number | null;
  accessFrames: Frame[];
  /** Of the allocation or the free. */
  memoryFrames: Frame[];
}

const RELEASE_CALL =
  /^(?:cudaFree|cuMemFree|cudaHostUnregister|cuMemHostUnregister|cuMemUnmap|cu(?:da)?IpcCloseMemHandle)/;
/** Other errors on a release call are left over from an earlier fault, or come from shutting down. */
const WRONG_RELEASE = /InvalidValue|INVALID_VALUE|InvalidDevicePointer|InvalidHostPointer|NotRegistered|NOT_REGISTERED/;
const API_FRAME = /^cu(?:da)?[A-Z]\w+/;

export function levelOf(text: string): Level {
  return /^\s*info/i.test(text) ? 'info' : /^\s*warn|Warp Level/i.test(text) ? 'warning' : 'error';
}

export function hostFrame(name: string, path: string, line: number | null, module: string): Frame {
  return { file: path || module, line, function: name, language: /\.py$/.test(path) ? 'python' : 'native' };
}

/** Python's frames follow the native ones, and would be hidden behind the interpreter's, which have no names. */
function withoutInterpreter(frames: Frame[]): Frame[] {
  const hasPython = frames.some(({ language }) => language === 'python');
  return hasPython ? frames.filter((frame) => !frame.function.startsWith('0x')) : frames;
}

/** A function's name without its scopes, template arguments and parameters. */
function shortName(signature: string): string {
  let name = clipName(signature);
  for (let depth = 0; depth < 10; depth++) name = name.replace(/<[^<>()]*>|\([^<>()]*\)/g, '');
  return name
    .replace(/ const$/, '')
    .split(/::| /)
    .at(-1)!;
}

const HARMLESS = 'a harmless hazard';

export class Reports {
  /** Whether the output is known to be racecheck's. A clean run's XML does not say. */
  fromRacecheck = false;
  private readonly stacks = new StackTable();
  private readonly events: SanitizerEvent[] = [];
  private readonly races = new Map<string, { race: Race; hazards: number; summarised: number }>();
  private readonly others: string[] = [];

  /** With `--racecheck-report all` each race is told twice, as hazards and as their analysis. */
  addRace(race: Race): void {
    this.fromRacecheck = true;
    if (race.level === 'info') return this.addOther(HARMLESS);
    const place = ({ direction, frames: [frame] }: DeviceAccess) =>
      `${direction} ${frame?.line ? `${basename(frame.file)}:${frame.line}` : frame?.function}`;
    const key = [place(race.first), place(race.second)].sort().join();
    const known = this.races.get(key) ?? { race, hazards: 0, summarised: 0 };
    this.races.set(key, known);
    if (race.summarises === null) known.hazards++;
    else known.summarised += race.summarises;
    if (race.level === 'error') known.race.level = 'error';
  }

  addStreamRace({ title, address, size, accessFrames, memoryFrames }: StreamRace): void {
    const early = /before.alloc/i.test(title);
    const access = this.call(accessFrames, 'an access');
    const memory = this.call(memoryFrames, early ? 'cudaMallocAsync' : 'cudaFreeAsync');
    const sides = early ? { earlier: memory, later: access } : { earlier: access, later: memory };
    const kind = early ? 'use-before-alloc' : 'free-in-flight';
    this.events.push({ type: 'sanitizer-report', kind, severity: 'error', count: 1, address, size, ...sides });
  }

  /** `frames` start on the device, unless a copy made the access. */
  addBadAccess({ title, explanation, frames }: { title: string; explanation: string; frames: Frame[] }): void {
    const access = badAccess(title, explanation);
    if (access === null) return this.addOther(title);
    const { direction, byCopy, ...facts } = access;
    const memoryCall = { 'use-before-alloc': 'cudaMallocAsync', 'use-after-free': 'cudaFreeAsync' }[
      facts.kind as string
    ];
    this.events.push({
      type: 'sanitizer-report',
      ...facts,
      // A copy only moves unwritten bytes along, as it does a struct's padding.
      severity: byCopy && facts.kind === 'uninitialised-read' ? 'warning' : 'error',
      count: 1,
      earlier: this.call([], memoryCall ?? 'the allocation'),
      later: byCopy ? this.copyAccess(direction, frames) : this.deviceAccess({ direction, frames }, []),
    });
  }

  addApiError(api: string, error: string, frames: Frame[]): void {
    if (!RELEASE_CALL.test(api) || !WRONG_RELEASE.test(error)) return this.addOther(`${error} from ${api}`);
    const sides = {
      earlier: { operation: 'the allocation', stack: this.stacks.stackId([]) },
      later: { operation: clipName(api), stack: this.stacks.stackId(frames) },
    };
    this.events.push({
      type: 'sanitizer-report',
      kind: 'release-mismatch',
      severity: 'error',
      count: 1,
      address: null,
      size: null,
      ...sides,
    });
  }

  /** A report that is none of Memlane's kinds of finding, such as a leak or a misaligned access. */
  addOther(title: string): void {
    this.others.push(title.slice(0, 200));
  }

  emit(input: Input, open: OpenProcess, format: string, complete: boolean, writer?: Writer): void {
    const events = [...this.events, ...[...this.races.values()].map((entry) => this.raceEvent(entry))];
    const known = {
      startsMidRun: false,
      sanitizer: this.fromRacecheck ? 'racecheck' : 'other',
      sees: { stacks: !this.stacks.isEmpty },
    } as const;
    const emit = open(processInfo(input, format, known, writer));
    this.stacks.declare(emit);
    for (const event of events) emit(event);
    if (this.others.length > 0) {
      const text = `Memlane has no finding for ${this.others.length} of compute-sanitizer's reports. The first is: ${this.others[0]}`;
      emit({ type: 'note', kind: 'not-checked', text });
    }
    // Such as a program that failed, or a kernel that could not be watched.
    const trouble = this.fromRacecheck && this.others.find((title) => title !== HARMLESS);
    if (trouble)
      emit({ type: 'note', kind: 'cut-short', text: `racecheck may not have seen the whole run: ${trouble}` });
    if (!complete)
      emit({ type: 'note', kind: 'cut-short', text: "compute-sanitizer's output ends before the run did." });
  }

  private raceEvent({
    race,
    hazards,
    summarised,
  }: {
    race: Race;
    hazards: number;
    summarised: number;
  }): SanitizerEvent {
    return {
      type: 'sanitizer-report',
      kind: 'shared-memory-race',
      severity: race.level === 'error' ? 'error' : 'warning',
      count: Math.max(hazards, summarised, 1),
      address: race.address,
      size: null,
      earlier: this.deviceAccess(race.first, race.hostFrames),
      later: this.deviceAccess(race.second, race.hostFrames),
      words: nvfuserWords(race.first.frames, race.hostFrames),
    };
  }

  private deviceAccess({ direction, frames }: DeviceAccess, hostFrames: Frame[]): SanitizerEvent['later'] {
    return {
      operation: clipName(`${direction.toLowerCase()} in ${shortName(frames[0]?.function ?? '') || 'a kernel'}`),
      stack: this.stacks.stackId([...frames, ...withoutInterpreter(hostFrames)]),
    };
  }

  private copyAccess(direction: string, frames: Frame[]): SanitizerEvent['later'] {
    const { operation, stack } = this.call(frames, 'a copy');
    return { operation: `${direction} in ${operation}`, stack };
  }

  /** Named after the outermost CUDA call, which is the one that the program made. */
  private call(frames: Frame[], otherwise: string): SanitizerEvent['later'] {
    const name = frames.map((frame) => API_FRAME.exec(frame.function)?.[0]).findLast(Boolean);
    return { operation: clipName(name ?? otherwise), stack: this.stacks.stackId(frames) };
  }
}
