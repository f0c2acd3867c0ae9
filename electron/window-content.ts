import path from 'node:path';
import type { BrowserWindow } from 'electron';
import type { Recording, RecordRequest, WindowState } from '../renderer/shell/requests.ts';
import { checkAcceptingFiles, NO_ACCEPTING_FILES } from '../service/sessions/accepting-files.ts';
import type { AcceptingFiles, StripOptions } from '../service/sessions/messages.ts';
import { confirmDiscardRecording } from './dialogs.ts';
import { EXAMPLES } from './examples.ts';
import { LiveRecording } from '../service/sessions/live-recording.ts';
import type { Reading } from '../service/sessions/trace-service.ts';
import { savedStretches } from '../service/record/saved-stretches.ts';
import { withoutSecrets } from '../service/sessions/recorded-program.ts';
import { sessions } from './sessions.ts';
import { changeSettings, settings } from './settings.ts';
import { Closed, type TraceSession } from '../service/sessions/trace-session.ts';

type OwnState = Pick<WindowState, 'trace' | 'opening' | 'recording' | 'dialog' | 'notice'>;

const EMPTY: OwnState = { trace: null, opening: null, recording: null, dialog: null, notice: null };

/** What one window shows, and the changes from one trace to the next. */
export class WindowContent {
  /** Where the trace's source files may be. */
  folder = process.cwd();
  #own = EMPTY;
  #accepting = NO_ACCEPTING_FILES;
  #session: TraceSession | null = null;
  #opening: TraceSession | null = null;
  #live: LiveRecording | null = null;
  #saving: Promise<unknown> | null = null;
  readonly #window: BrowserWindow;
  readonly #publish: () => void;

  constructor(window: BrowserWindow, publish: () => void) {
    this.#window = window;
    this.#publish = publish;
  }

  get state(): WindowState {
    const { recent, theme, lastRecordRequest } = settings();
    return {
      ...this.#own,
      recent,
      theme,
      lastRecordRequest,
      examples: EXAMPLES,
      canRecord: process.platform === 'linux',
    };
  }

  get title(): string {
    return this.#session?.title ?? '';
  }

  get session(): TraceSession {
    if (!this.#session) throw new Closed();
    return this.#session;
  }

  get finishedSession(): TraceSession {
    if (this.#isRecording) throw new Error('Stop the recording first.');
    return this.session;
  }

  get isEmpty(): boolean {
    return !this.#session && !this.#opening;
  }

  get #isRecording(): boolean {
    return this.#own.recording !== null && this.#own.recording.phase !== 'ended';
  }

  /** Whether closing now would lose something. */
  get isBusy(): boolean {
    return this.#saving !== null || this.#holdsUnsavedRecording;
  }

  get #holdsUnsavedRecording(): boolean {
    const { recording, trace } = this.#own;
    return recording?.kind === 'command' && !recording.savedAs && (trace !== null || this.#isRecording);
  }

  update(change: Partial<OwnState>): void {
    this.#own = { ...this.#own, ...change };
    this.#publish();
  }

  showError(error: unknown): void {
    if (error instanceof Closed) return;
    this.update({ notice: { tone: 'error', text: error instanceof Error ? error.message : String(error) } });
  }

  async mayReplace(): Promise<boolean> {
    await this.#saving;
    return !this.#holdsUnsavedRecording || confirmDiscardRecording(this.#window, this.#isRecording);
  }

  /** Imports with a progress bar. Null if the user cancels; the caller closes the session. */
  async import(paths: string[], reading: Reading = {}): Promise<TraceSession | null> {
    this.cancelOpening();
    const session = (this.#opening = sessions.forOpening());
    const shown = reading.title ? [reading.title] : paths;
    this.update({ opening: { paths: shown, done: 0, total: 0 }, dialog: null, notice: null });
    try {
      await session.open(paths, reading, (progress) => {
        if (this.#opening === session) this.update({ opening: { paths: shown, ...progress } });
      });
      return session;
    } catch (error) {
      void session.close();
      if (error instanceof Closed) return null;
      throw error;
    } finally {
      if (this.#opening === session) {
        this.#opening = null;
        this.update({ opening: null });
      }
    }
  }

  cancelOpening(): void {
    void this.#opening?.close();
  }

  /** Whatever is shown stays until the new trace is ready. Gives whether it opened. */
  async open(paths: string[]): Promise<boolean> {
    const session = (await this.mayReplace()) && (await this.import(paths));
    if (!session) return false;
    this.clear();
    this.folder = path.dirname(paths[0]!);
    this.#show(session);
    return true;
  }

  get accepting(): AcceptingFiles {
    return this.#accepting;
  }

  /** The files apply to each trace that this window shows from now on. If one cannot be read, nothing changes. */
  async accept(files: AcceptingFiles): Promise<void> {
    await checkAcceptingFiles(files);
    this.#accepting = files;
    if (this.#own.trace) this.#show(this.session);
    this.update({ notice: null });
  }

  /** Throws at once if the command cannot be started. */
  record(request: RecordRequest): void {
    changeSettings({ lastRecordRequest: withoutSecrets(request) });
    void this.#watch(LiveRecording.ofCommand(sessions.create(), request), request.folder);
  }

  async follow(folder: string): Promise<void> {
    if (await this.mayReplace()) void this.#watch(LiveRecording.ofFolder(sessions.create(), folder), folder);
  }

  stopRecording(): void {
    this.#live?.stop();
  }

  /** Gives the files that it wrote besides: a flight recorder's earlier stretches, which would go with the logs. */
  save(output: string): Promise<string[]> {
    return this.#write(this.#save(this.finishedSession, this.#live, output));
  }

  async #save(session: TraceSession, live: LiveRecording | null, output: string): Promise<string[]> {
    // If the last reading of a recording was cancelled, only its logs are complete.
    if (session === live?.session) await session.save(live.logFolder, output, live.ranks);
    else await session.save(session.database, output);
    const stretches = live?.initialState.kind === 'command' ? savedStretches(live.logFolder, output) : [];
    for (const { logs, database } of stretches) await session.save(logs, database);
    this.#updateRecording({ savedAs: output });
    return stretches.map(({ database }) => database);
  }

  /** Gives what the report leaves out. */
  exportReport(output: string, options: StripOptions): Promise<string[]> {
    return this.#write(this.finishedSession.report(output, options));
  }

  /** The trace stays open until every file that is being written is whole. */
  #write<T>(writing: Promise<T>): Promise<T> {
    const all: Promise<unknown> = Promise.allSettled([this.#saving, writing]).then(
      () => this.#saving === all && (this.#saving = null),
    );
    this.#saving = all;
    return writing;
  }

  clear(): void {
    this.cancelOpening();
    this.#live?.discard();
    void this.#session?.close();
    this.#session = this.#live = null;
    this.update(EMPTY);
  }

  #show(session: TraceSession): void {
    if (session !== this.#session) void this.#session?.close();
    this.#session = session;
    session.accepting = this.#accepting;
    this.update({ trace: { id: session.id, revision: (this.#own.trace?.revision ?? 0) + 1 } });
  }

  #updateRecording(change: Partial<Recording>): void {
    if (this.#own.recording) this.update({ recording: { ...this.#own.recording, ...change } });
  }

  async #watch(live: LiveRecording, folder: string): Promise<void> {
    this.clear();
    this.folder = folder;
    this.#live = live;
    this.#session = live.session;
    this.update({ recording: live.initialState });
    live.on('change', (change) => this.#updateRecording(change));
    live.on('grew', () => this.#show(live.session));
    live.on('failed', (error) => this.showError(error));
    try {
      if (await live.run()) {
        // The runner adds native frames and source lines once the program has ended, so the folder is read anew.
        const whole = await this.import([live.logFolder], { title: live.session.title, ranks: live.ranks });
        if (whole) this.#show(whole);
        else if (!this.#own.trace && live.keepLogs()) this.showError(`The logs are kept in ${live.logFolder}`);
      }
    } catch (error) {
      this.showError(live.keepLogs() ? `${(error as Error).message}; the logs are kept in ${live.logFolder}` : error);
    }
    if (this.#live === live) this.#updateRecording({ phase: 'ended' });
  }
}
