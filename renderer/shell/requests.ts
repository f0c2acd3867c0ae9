// All that the app's page asks of whatever hosts it.
import type { Profile } from '../../db/queries/insights/insights.ts';
import type { Query } from '../../db/queries/remote/answer.ts';
import type { Recording, RecordRequest, StripOptions } from '../../service/sessions/messages.ts';
import type { Command } from '../host.ts';
import type { Theme } from '../state/theme.ts';

export type { Recording, RecordRequest };

export interface Example {
  id: string;
  title: string;
  description: string;
  /** What made it: "Memlane recording" or "PyTorch snapshot". */
  source: string;
}

export interface Opening {
  paths: string[];
  /** In bytes of input; both 0 until reading starts. */
  done: number;
  total: number;
}

export interface NoticeText {
  tone: 'error' | 'ok' | 'busy';
  text: string;
}

export interface WindowState {
  /** `revision` rises while a recording grows. */
  trace: { id: number; revision: number } | null;
  opening: Opening | null;
  recording: Recording | null;
  dialog: 'record' | 'export' | null;
  notice: NoticeText | null;
  /** Each entry holds the paths that were opened together. */
  recent: string[][];
  examples: Example[];
  lastRecordRequest: RecordRequest;
  canRecord: boolean;
  theme: Theme;
}

/** What a page may ask for. No request names a path to write, and paths to read come from the user's own choice. */
export interface Requests {
  state(): WindowState;
  query(trace: number, query: Query): string;
  chooseTrace(kind: 'files' | 'folder'): void;
  openRecent(index: number): void;
  openExample(id: string): void;
  cancelOpening(): void;
  closeTrace(): void;
  saveTrace(): void;
  exportReport(options: StripOptions): void;
  /** The peak of a second trace that the user picks. */
  pickComparison(): Profile | null;
  chooseWorkingFolder(): string | null;
  record(request: RecordRequest): void;
  followLogFolder(): void;
  stopRecording(): void;
  openInEditor(location: { file: string; line: number | null }): void;
  saveImage(image: { name: string; png: Uint8Array }): void;
  setTheme(theme: Theme): void;
  showDialog(dialog: WindowState['dialog']): void;
  dismissNotice(): void;
}

export type Bridge = {
  [Name in keyof Requests]: (...args: Parameters<Requests[Name]>) => Promise<ReturnType<Requests[Name]>>;
} & {
  openDropped(files: File[]): Promise<void>;
  /** Each gives the function that unsubscribes. */
  onState(listener: (state: WindowState) => void): () => void;
  onCommand(listener: (command: Command) => void): () => void;
};
