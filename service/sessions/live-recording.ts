import { EventEmitter } from 'node:events';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { parseRanks, type Ranks } from '../../analysis/job/ranks.ts';
import { maskSecrets } from '../../analysis/secrets.ts';
import { holdsLogs, newLogFolder } from '../record/destination.ts';
import type { Recording, RecordRequest } from './messages.ts';
import { appendOutput, shownOutput, startProgram, type Program } from './recorded-program.ts';
import type { TraceSession } from './trace-session.ts';

const OUTPUT_INTERVAL_MS = 100;

/** A folder of logs that are being written, by a program that the app started or on another machine. */
export class LiveRecording extends EventEmitter<{ change: [Partial<Recording>]; grew: []; failed: [unknown] }> {
  readonly session: TraceSession;
  readonly logFolder: string;
  readonly initialState: Recording;
  /** The finished recording keeps only these. */
  ranks: Ranks | undefined;
  #program: Program | undefined;
  #ownsLogs = false;
  readonly #end = Promise.withResolvers<void>();
  #discarded = false;
  #output = '';
  #outputIsDue = false;

  private constructor(
    session: TraceSession,
    kind: Recording['kind'],
    subject: string,
    logFolder: string,
    title: string,
  ) {
    super();
    this.session = session;
    this.logFolder = logFolder;
    this.initialState = { kind, subject, phase: 'running', exitStatus: null, output: '', savedAs: null };
    this.session.title = title;
  }

  static ofFolder(session: TraceSession, folder: string): LiveRecording {
    return new LiveRecording(session, 'log-folder', folder, folder, path.basename(folder));
  }

  static ofCommand(session: TraceSession, { ranks, ...request }: RecordRequest): LiveRecording {
    // The logs outlast the session, which the finished trace replaces.
    const logs = newLogFolder();
    const live = new LiveRecording(session, 'command', maskSecrets(request.command), logs, 'recording');
    live.#ownsLogs = true;
    try {
      if (ranks.trim()) live.ranks = parseRanks(ranks);
      live.#program = startProgram(request, logs, (text) => live.#print(text));
    } catch (error) {
      live.discard();
      throw error;
    }
    live.#program.exited
      .then((exitStatus) => live.emit('change', { exitStatus }))
      .catch((error) => live.emit('failed', error))
      .finally(live.#end.resolve);
    return live;
  }

  #print(text: string): void {
    this.#output = appendOutput(this.#output, text);
    if (this.#outputIsDue) return;
    this.#outputIsDue = true;
    setTimeout(() => {
      this.#outputIsDue = false;
      this.emit('change', { output: shownOutput(this.#output) });
    }, OUTPUT_INTERVAL_MS);
  }

  /** Keeps the session in step with the logs until the end. Gives whether there is anything to read. */
  async run(): Promise<boolean> {
    const stop = this.session.follow([this.logFolder], {
      grew: () => this.emit('grew'),
      // A log that cannot be read is no reason to stop the user's program.
      failed: (error) => this.emit('failed', error),
    });
    await this.#end.promise;
    stop();
    return !this.#discarded && holdsLogs(this.logFolder);
  }

  /** For when the logs could not be read: they are then left for the user. Gives whether they would have been removed. */
  keepLogs(): boolean {
    const wereOwned = this.#ownsLogs && !this.#discarded;
    this.#ownsLogs = false;
    return wereOwned;
  }

  stop(): void {
    this.emit('change', { phase: 'stopping' });
    if (this.#program) this.#program.stop();
    else this.#end.resolve();
  }

  discard(): void {
    this.#discarded = true;
    this.removeAllListeners();
    // Its next steps are on timers, which would not outlast the app.
    this.#program?.stop();
    this.#program?.signal('SIGTERM');
    this.#end.resolve();
    void this.session.close();
    if (this.#ownsLogs) rmSync(this.logFolder, { recursive: true, force: true, maxRetries: 2, retryDelay: 20 });
  }
}
