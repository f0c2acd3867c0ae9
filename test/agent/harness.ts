// Runs scenarios of the mock driver under the real agent, and reads their logs back.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import path from 'node:path';
import type { ProcessInfo, TraceEvent, Work } from '../../analysis/events.ts';
import { builtFile, PACKAGE_ROOT } from '../../service/paths.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { findToolkit } from '../../collector/agent/cuda-toolkit.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { InputFile } from '../../collector/input-file.ts';

export const MOCK = path.join(PACKAGE_ROOT, 'build/agent-mock');
export const PROGRAM = path.join(MOCK, 'program');
export const RUNNER = builtFile('agent/memlane-run');
/** The agent finds the mock CUPTI as it would a toolkit's. */
export const MOCK_ENV = { ...process.env, CUDA_HOME: path.join(MOCK, 'toolkit'), PYTHONDONTWRITEBYTECODE: '1' };

export const [A, B, C, PINNED] = [0x7f0000001000n, 0x7f0000002000n, 0x7f0000003000n, 0x7f0000100000n];

export function buildAgentAndMock(): void {
  mkdirSync(MOCK, { recursive: true });
  // Test files run side by side.
  const locked = (...command: string[]) =>
    execFileSync('flock', ['build/agent.lock', ...command], { cwd: PACKAGE_ROOT });
  locked(process.execPath, 'scripts/build.ts', 'agent');
  locked('make', '-s', '-j2', '-C', 'test/agent/mock', `OUT=${MOCK}`, `CUDA_HOME=${findToolkit() ?? ''}`);
}

const scratch = scratchFolder();
export const newFolder = (): string => mkdtempSync(path.join(scratch.path, 'run-'));
export const removeFolders = (): void => scratch.remove();

export interface Log {
  info: ProcessInfo;
  events: TraceEvent[];
}

export async function readLog(file: string): Promise<Log> {
  const log = { events: [] as TraceEvent[] } as Log;
  await agentLogFormat.read((await InputFile.open(file)).input(), (info) => {
    log.info = info;
    return (event) => log.events.push(event);
  });
  return log;
}

/** Reads a log from memory, in pieces of the given size. */
export async function decode(bytes: Buffer, pieceBytes = bytes.length): Promise<TraceEvent[]> {
  const events: TraceEvent[] = [];
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += pieceBytes) yield bytes.subarray(start, start + pieceBytes);
  }
  const input = { path: '/none/x.mlog', packed: false, scratch: '', head: bytes, chunks, replayed: async () => {} };
  await agentLogFormat.read(input, () => (event) => events.push(event));
  return events;
}

export const logsIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => /\.mlog(\.gz)?$/.test(name))
    .map((name) => path.join(folder, name));

export interface RunOptions {
  flags?: string[];
  env?: Record<string, string>;
  folder?: string;
}

export function runUnderAgent(command: string[], { flags = [], env, folder = newFolder() }: RunOptions = {}) {
  const options = { encoding: 'utf8', env: { ...MOCK_ENV, ...env } } as const;
  return { folder, ...spawnSync(RUNNER, ['-o', folder, ...flags, '--', ...command], options) };
}

export async function record(scenario: string, options?: RunOptions) {
  const run = runUnderAgent([PROGRAM, scenario], options);
  const logs = await Promise.all(logsIn(run.folder).map(readLog));
  return { ...run, logs, events: logs.flatMap(({ events }) => events) };
}

/** Calls one function of a framework's extension, which has its own NCCL. */
export const withPlugin = (ENTRY: string, env = {}) =>
  record('plugins', { env: { PLUGIN: path.join(MOCK, 'xla_cuda_plugin.so'), ENTRY, ...env } });

const DECLARATIONS = ['source', 'frame', 'stack', 'device', 'version', 'job', 'exit', 'stream', 'pool'];
const NAMES = Object.entries({ PINNED, C, B, A });

/** An address as the scenarios write it, such as `A+16`. */
export function named(address: bigint | null): string {
  const [name, base] = NAMES.find(([, start]) => address! >= start) ?? ['', 0n];
  return address === base ? name : `${name}+${address! - base}`;
}

export const extents = ({ accesses }: Pick<Work, 'accesses'>): string[] =>
  accesses.map((each) => `${each.mode} ${named(each.address)} ${each.size}`);

/** What happened, a few words for each event. */
export function story(events: TraceEvent[]): string[] {
  return events
    .filter(({ type }) => !DECLARATIONS.includes(type))
    .map((event) => {
      const words: unknown[] = [event.type];
      if ('address' in event) words.push(named(event.address));
      if ('event' in event) words.push(`#${event.event}`);
      if ('scope' in event) words.push(...Object.entries(event.scope).flat());
      if ('preexisting' in event && event.preexisting) words.push('preexisting');
      if (event.type === 'destroy') words.push(event.what, event.id);
      if (event.type === 'note' || event.type === 'work') words.push(event.kind);
      if (event.type === 'graph-node') words.push(event.action.does);
      return words.join(' ');
    });
}
