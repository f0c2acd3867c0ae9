// Runs a command under the agent, through the same memlane-run that is copied to clusters.
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import path from 'node:path';
import { agentFolder } from './agent-folder.ts';
import { launch } from './launch.ts';

/** As `memlane-run` takes them: `10m`, `2G`. */
export interface Limits {
  startAfter?: string;
  duration?: string;
  maxSize?: string;
  keepLast?: string;
  paused?: boolean;
}

export interface RecordingOptions extends Limits {
  command: string[];
  logDir: string;
  cwd?: string;
  /** Set on top of this process's environment. */
  env?: Record<string, string>;
  deep?: boolean;
  racecheck?: boolean;
  /** Makes the findings of this plan happen. */
  planFile?: string;
  /** Takes stdout and stderr. Without it the command has this process's terminal. */
  onOutput?(text: string): void;
}

export interface Recording {
  logDir: string;
  /** The command's status as a shell gives it, once its logs are complete. */
  exited: Promise<number>;
  signal(signal: NodeJS.Signals): void;
  /** Interrupts the command, and kills it if it goes on. */
  stop(): void;
}

const TERMINATE_AFTER_MS = 5_000;
const KILL_AFTER_MS = 20_000;
/** A daemon that the command left behind may keep its output open for ever. */
const LAST_OUTPUT_MS = 200;

function runnerArguments(options: RecordingOptions): string[] {
  const { logDir, deep, racecheck, planFile, paused, startAfter, duration, maxSize, keepLast } = options;
  const given = {
    output: path.resolve(logDir),
    deep,
    racecheck,
    confirm: planFile,
    paused,
    'start-after': startAfter,
    duration,
    'max-size': maxSize,
    'keep-last': keepLast,
  };
  // An empty value is passed on too, for the runner to refuse: it is most likely a variable that was not set.
  return Object.entries(given).flatMap(([flag, value]) =>
    typeof value === 'string' ? `--${flag}=${value}` : value ? `--${flag}` : [],
  );
}

function inheritedFiles(): (number | 'ignore')[] {
  const open = [0, 1, 2, ...launch.descriptors];
  return Array.from({ length: Math.max(...open) + 1 }, (_, number) => (open.includes(number) ? number : 'ignore'));
}

export function startRecording(options: RecordingOptions): Recording {
  if (process.platform !== 'linux') throw new Error('recording needs Linux and an NVIDIA GPU');
  const { command, logDir, cwd, onOutput } = options;
  const runner = path.join(agentFolder(), 'memlane-run');
  const detached = Boolean(onOutput);
  const child = spawn(launch.python, ['-B', runner, ...runnerArguments(options), '--', ...command], {
    cwd,
    detached,
    stdio: detached ? ['ignore', 'pipe', 'pipe'] : inheritedFiles(),
    env: { ...(detached && { PYTHONUNBUFFERED: '1' }), ...process.env, ...options.env },
  });
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', onOutput!);

  const timers: NodeJS.Timeout[] = [];
  const isRunning = () => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const exited = new Promise<number>((resolve, reject) => {
    child.once('error', (error) => reject(new Error(`recording needs Python 3.8 or later (${error.message})`)));
    child.once('exit', (code, signal) => {
      const settle = () => resolve(code ?? 128 + constants.signals[signal!]);
      timers.forEach(clearTimeout);
      child.once('close', settle);
      setTimeout(settle, LAST_OUTPUT_MS).unref();
    });
  });

  function stop(): void {
    if (!isRunning()) return;
    child.kill('SIGINT');
    timers.push(
      setTimeout(() => child.kill('SIGTERM'), TERMINATE_AFTER_MS),
      setTimeout(() => process.kill(detached ? -child.pid! : child.pid!, 'SIGKILL'), KILL_AFTER_MS),
    );
  }

  return { logDir, exited, signal: (signal) => void child.kill(signal), stop };
}
