import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { titleOf } from '../import/import-traces.ts';
import type { Progress } from '../progress.ts';
import { messageOf } from './answer-request.ts';
import { canFollow, databaseMadeOf, surveyLogs, wasRewritten, type LogSurvey } from './log-survey.ts';
import type { AcceptingFiles } from './messages.ts';
import type { Sessions } from './sessions.ts';
import type { TraceSession } from './trace-session.ts';

const SURVEY_INTERVAL_MS = 1000;
/** A large or distant folder is looked at less often. */
const REST_PER_SURVEY = 10;

/** The trace that all of a server's pages show. It follows logs while they grow, and reads them whole when they end. */
export class SharedTrace extends EventEmitter<{ change: [] }> {
  /** Null until there is something to show. */
  session: TraceSession | null = null;
  /** Rises whenever there is more to show. */
  revision = 0;
  /** Why what is shown may be behind the files. */
  problem: string | null = null;
  #paths: string[];
  readonly #sessions: Sessions;
  readonly #accepting: AcceptingFiles;
  #live: { session: TraceSession; stop(): void } | null = null;
  /** The logs as they were last seen, and when they last changed. */
  #survey: LogSurvey | undefined;
  #changedMs = 0;
  #surveyTookMs = 0;
  #versionReadWhole: string | undefined;
  #follows = true;
  #reopening: Promise<void> | undefined;

  constructor(sessions: Sessions, paths: string[], accepting: AcceptingFiles) {
    super();
    this.setMaxListeners(0);
    this.#sessions = sessions;
    this.#paths = paths;
    this.#accepting = accepting;
  }

  get paths(): string[] {
    return this.#paths;
  }

  get isFollowing(): boolean {
    return this.#live !== null;
  }

  /** Throws if the trace cannot be read. Later failures become `problem`. */
  async open(onProgress?: (progress: Progress) => void): Promise<void> {
    if (!(await canFollow(this.#paths))) return this.#readWhole(onProgress);
    await this.#keepUp(onProgress);
    void this.#watch();
  }

  /** For a run that will never write its end: reads the logs as they are, for the last time. */
  stopFollowing(): void {
    if (this.#live) this.#follows = false;
  }

  /** A database that was written anew under the same name takes the old one's place. */
  async reopenIfReplaced(): Promise<void> {
    if (!this.session?.wasReplaced) return;
    this.#reopening ??= this.#readWhole()
      .catch((error) => this.#fail(error))
      .finally(() => (this.#reopening = undefined));
    await this.#reopening;
  }

  /** Lends a session that holds the whole trace, or the logs as they are now. */
  withWhole<T>(use: (session: TraceSession) => Promise<T>): Promise<T> {
    return this.session && !this.#live ? use(this.session) : this.#sessions.withOpened(this.#paths, use);
  }

  async #watch(): Promise<void> {
    while (this.#follows || this.#live) {
      await sleep(Math.max(SURVEY_INTERVAL_MS, REST_PER_SURVEY * this.#surveyTookMs));
      await this.#keepUp().catch((error) => this.#fail(error));
    }
  }

  async #keepUp(onProgress?: (progress: Progress) => void): Promise<void> {
    const started = performance.now();
    const [before, survey] = [this.#survey, await surveyLogs(this.#paths)];
    this.#surveyTookMs = performance.now() - started;
    if (survey.logs.length === 0 && before?.logs.length) return this.#leaveRemovedLogs(before.logs);
    if (survey.version !== before?.version) this.#changedMs = before ? Date.now() : survey.modifiedMs;
    this.#survey = survey;
    if (survey.version === this.#versionReadWhole) return;

    const expectsMore = survey.logs.length === 0 || (survey.waitMs > 0 && Date.now() - this.#changedMs < survey.waitMs);
    if (expectsMore && this.#follows) {
      if (before && wasRewritten(before, survey)) this.#endFollowing();
      return this.#follow();
    }
    this.#versionReadWhole = survey.version;
    await this.#readWhole(onProgress);
  }

  async #leaveRemovedLogs(logs: string[]): Promise<void> {
    this.#survey = this.#versionReadWhole = undefined;
    const database = await databaseMadeOf(logs);
    if (database) {
      this.#follows = false;
      this.#paths = [database];
      return this.#readWhole();
    }
    this.#endFollowing();
    this.#fail('The logs were removed. This is what had been read of them.');
  }

  #follow(): void {
    if (this.#live || (this.session && this.#survey?.logs.length === 0)) return;
    const session = this.#sessions.create();
    session.title = titleOf(this.#paths);
    const events = { grew: () => this.#show(session), failed: (error: unknown) => this.#fail(error) };
    this.#live = { session, stop: session.follow(this.#paths, events) };
    this.emit('change');
  }

  #endFollowing(): void {
    this.#live?.stop();
    if (this.#live && this.#live.session !== this.session) void this.#live.session.close();
    this.#live = null;
  }

  /** Whatever is shown stays until this is ready, and also if it fails. */
  async #readWhole(onProgress?: (progress: Progress) => void): Promise<void> {
    const session = await this.#sessions.open(this.#paths, onProgress).finally(() => this.#endFollowing());
    this.#show(session);
  }

  #show(session: TraceSession): void {
    if (session !== this.session) void this.session?.close();
    session.accepting = this.#accepting;
    this.session = session;
    this.revision++;
    this.problem = null;
    this.emit('change');
  }

  #fail(error: unknown): void {
    this.problem = messageOf(error);
    this.emit('change');
  }
}
