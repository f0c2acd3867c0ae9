import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Profile } from '../db/queries/insights/insights.ts';
import { remoteAnswerers, type Query } from '../db/queries/remote/answer.ts';
import type { ServedRequests, ServedState, SourceText } from '../renderer/served/requests.ts';
import { scratchFolder } from '../service/scratch.ts';
import { messageOf, type Handlers } from '../service/sessions/answer-request.ts';
import type { StripOptions } from '../service/sessions/messages.ts';
import type { SharedTrace } from '../service/sessions/shared-trace.ts';
import { Closed, type Reader, type TraceSession } from '../service/sessions/trace-session.ts';
import { readSource } from '../service/source-files.ts';
import { sessions } from './sessions.ts';
import { Upload } from './upload.ts';

/** All of the host that a tab may read besides the trace. */
export interface Offers {
  /** Folders of source files. */
  source: string[];
  /** Traces to compare with. */
  compare: string[];
}

const peakOf = (trace: string): Promise<Profile> =>
  sessions.withOpened([trace], ({ ask }) => remoteAnswerers(ask).insights.profile({ at: 'peak' }));

/** What the server does for one browser tab. */
export class Tab implements Handlers<ServedRequests> {
  readonly #trace: SharedTrace;
  readonly #offers: Offers;
  readonly #publish: () => void;
  #connected: { session: TraceSession; reader: Reader } | undefined;
  #upload: Upload | undefined;
  #closed = false;

  constructor(trace: SharedTrace, offers: Offers, showState: (state: ServedState) => void) {
    this.#trace = trace;
    this.#offers = offers;
    this.#publish = () => showState(this.#state);
    trace.on('change', this.#publish);
    void trace.reopenIfReplaced().then(this.#publish);
  }

  get #state(): ServedState {
    const { session, revision, isFollowing, paths, problem } = this.#trace;
    return {
      trace: session && { id: session.id, revision, title: session.title },
      following: isFollowing ? paths.join(', ') : null,
      problem,
      comparisons: this.#offers.compare,
    };
  }

  get #reader(): Reader {
    const { session } = this.#trace;
    if (!session || this.#closed) throw new Closed();
    if (this.#connected?.session !== session) this.#connected = { session, reader: session.connect() };
    return this.#connected.reader;
  }

  query(trace: number, query: Query): Promise<string> {
    if (trace !== this.#trace.session?.id) throw new Closed();
    return this.#reader.ask(query);
  }

  /** Gives the lines that the trace itself holds where the file may not be read, or is no longer what ran. */
  async readSource({ file, line }: { file: string; line: number | null }): Promise<SourceText> {
    const reader = this.#reader;
    if (!(await reader.namesFile(file))) throw new Error('The trace does not name this file.');
    const held = line === null ? null : await remoteAnswerers(reader.ask).source.excerpt({ file, line });
    try {
      const { path: found, lines } = await readSource(file, this.#offers.source);
      // The recorder cuts long lines.
      const fits = (text: string, index: number) =>
        (lines[held!.firstLine - 1 + index] ?? '').trim().startsWith(text.trim());
      if (held && !held.lines.every(fits)) throw new Error('The file has changed since it was recorded.');
      return { file: found, firstLine: 1, lines, whyNotWhole: null };
    } catch (error) {
      return { file, firstLine: 1, lines: [], ...held, whyNotWhole: messageOf(error) };
    }
  }

  async exportReport(options: StripOptions): Promise<{ html: string; omitted: string[] }> {
    const scratch = scratchFolder();
    const output = path.join(scratch.path, 'report.html');
    try {
      const omitted = await this.#trace.withWhole((session) => session.report(output, options));
      return { html: await readFile(output, 'utf8'), omitted };
    } finally {
      scratch.remove();
    }
  }

  profileOffered(index: number): Promise<Profile> {
    const trace = this.#offers.compare[index];
    if (trace === undefined) throw new Error('There is no such trace to compare with.');
    return peakOf(trace);
  }

  startUpload(): void {
    this.#upload?.remove();
    this.#upload = new Upload();
  }

  get #startedUpload(): Upload {
    if (!this.#upload) throw new Error('The upload was interrupted.');
    return this.#upload;
  }

  upload(name: string, base64: string): Promise<void> {
    return this.#startedUpload.append(name, Buffer.from(base64, 'base64'));
  }

  async profileUploaded(): Promise<Profile> {
    const upload = this.#startedUpload;
    this.#upload = undefined;
    try {
      return await peakOf(upload.path);
    } catch (error) {
      throw upload.explain(error as Error);
    } finally {
      upload.remove();
    }
  }

  stopFollowing(): void {
    this.#trace.stopFollowing();
  }

  close(): void {
    this.#closed = true;
    this.#trace.off('change', this.#publish);
    this.#connected?.reader.close();
    this.#upload?.remove();
  }
}
