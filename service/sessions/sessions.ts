import type { Progress } from '../progress.ts';
import type { Fork } from './service-process.ts';
import { TraceSession } from './trace-session.ts';

/** Makes the sessions of one host, which says how to start a process. */
export class Sessions {
  readonly #fork: Fork;
  #count = 0;
  #spare: TraceSession | undefined;

  constructor(fork: Fork) {
    this.#fork = fork;
  }

  create(): TraceSession {
    return new TraceSession(++this.#count, this.#fork);
  }

  /** Starting a process is most of the time that reopening takes, so one starts while the user is still choosing. */
  prepare(): TraceSession {
    this.#spare ??= this.create();
    this.#spare.prepare();
    return this.#spare;
  }

  /** A session whose first process is under way. */
  forOpening(): TraceSession {
    const session = this.prepare();
    this.#spare = undefined;
    return session;
  }

  /** The caller closes the session. */
  async open(paths: string[], onProgress: (progress: Progress) => void = () => {}): Promise<TraceSession> {
    const session = this.forOpening();
    try {
      await session.open(paths, {}, onProgress);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async withOpened<T>(paths: string[], use: (session: TraceSession) => Promise<T>): Promise<T> {
    const session = await this.open(paths);
    return use(session).finally(() => session.close());
  }
}
