import path from 'node:path';
import type { BrowserWindow } from 'electron';
import type { RecordRequest, WindowState } from './bridge.ts';
import { confirmDiscardRecording } from './dialogs.ts';
import { EXAMPLES } from './examples.ts';
import { settings } from './settings.ts';
import { Closed, TraceSession } from './trace-session.ts';

type OwnState = Pick<WindowState, 'trace' | 'opening' | 'recording' | 'dialog' | 'notice'>;

const titleOf = (paths: string[]): string =>
  path.basename(paths[0]!) + (paths.length > 1 ? ` and ${paths.length - 1} more` : '');

/** What one window shows, and the changes from one trace to the next. */
export class WindowContent {
  title = '';
  /** Where the trace's source files may be. */
  folder = process.cwd();
  #own: OwnState = { trace: null, opening: null, recording: null, dialog: null, notice: null };
  #session: TraceSession | null = null;
  #opening: TraceSession | null = null;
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

  get session(): TraceSession {
    if (!this.#session) throw new Error('No trace is open.');
    return this.#session;
  }

  get isEmpty(): boolean {
    return !this.#session && !this.#opening;
  }

  get holdsUnsavedRecording(): boolean {
    const { recording, trace } = this.#own;
    return recording?.kind === 'command' && !recording.savedAs && (trace !== null || recording.phase !== 'ended');
  }

  update(change: Partial<OwnState>): void {
    this.#own = { ...this.#own, ...change };
    this.#publish();
  }

  async mayReplace(): Promise<boolean> {
    return !this.holdsUnsavedRecording || confirmDiscardRecording(this.#window, this.#own.recording?.phase !== 'ended');
  }

  /** Imports with a progress bar. Null if the user cancels; the caller closes the session. */
  async import(paths: string[]): Promise<TraceSession | null> {
    this.cancelOpening();
    const title = titleOf(paths);
    const session = new TraceSession();
    this.#opening = session;
    this.update({ opening: { title, done: 0, total: 0 }, dialog: null, notice: null });
    try {
      await session.open(paths, (progress) => this.update({ opening: { title, ...progress } }));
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
    this.#replace(session, titleOf(paths), path.dirname(paths[0]!));
    this.update({ trace: { id: session.id, revision: 0 } });
    return true;
  }

  record(_request: RecordRequest): void {}

  #replace(session: TraceSession | null, title: string, folder: string): void {
    void this.#session?.close();
    this.#session = session;
    this.title = title;
    this.folder = folder;
    this.#own = { ...this.#own, trace: null, recording: null, dialog: null, notice: null };
  }

  clear(): void {
    this.cancelOpening();
    this.#replace(null, '', process.cwd());
    this.#publish();
  }
}
