import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileVersion } from '../file-version.ts';
import { checkOutputPlace } from '../output-file.ts';
import { scratchFolder } from '../scratch.ts';
import type { Query } from '../../db/queries/remote/answer.ts';
import { routeQueries, type Job, type QueryWorker } from '../../db/queries/remote/router.ts';
import { NO_ACCEPTING_FILES } from './accepting-files.ts';
import type { StripOptions } from './messages.ts';
import { startService, type Fork, type ServiceProcess } from './service-process.ts';
import type { Reading, ServiceEvents } from './trace-service.ts';

/** Ends the calls of a session that was closed on purpose. */
export class Closed extends Error {
  override message = 'The trace was closed.';
}

/** One page's way to a trace. Its processes are its own, so that no other page waits for it or is cancelled by it. */
export interface Reader {
  ask(query: Query): Promise<string>;
  namesFile(file: string): Promise<boolean>;
  close(): void;
}

const POLL_INTERVAL_MS = 500;

/** One trace and the processes that work on it. */
export class TraceSession {
  readonly id: number;
  readonly scratch = scratchFolder();
  database = '';
  title = '';
  accepting = NO_ACCEPTING_FILES;
  readonly #fork: Fork;
  readonly #processes = new Set<ServiceProcess>();
  /** The process that opened the trace goes on to answer the views, which spares starting another. */
  #opener: ServiceProcess | undefined;
  #onProgress: ServiceEvents['progress'] | undefined;
  #closed = false;
  /** What was opened, and which file `database` then was. */
  #paths: string[] = [];
  #identity: string | undefined;

  constructor(id: number, fork: Fork) {
    this.id = id;
    this.#fork = fork;
  }

  /** Starts the process that will open the trace, unless it is running. */
  prepare(): ServiceProcess {
    if (!this.#opener || this.#opener.call.$closed)
      this.#opener = this.start({ progress: (progress) => this.#onProgress?.(progress) });
    return this.#opener;
  }

  connect(): Reader {
    const own = new Map<Job, ServiceProcess>();
    let closed = false;
    const processFor = (job: Job): ServiceProcess => {
      if (closed) throw new Closed();
      if (own.get(job)?.call.$closed !== false) own.set(job, (job === 'views' && this.#takeOpener()) || this.start());
      return own.get(job)!;
    };
    const ask = routeQueries((job): QueryWorker => {
      const { call, kill } = processFor(job);
      return {
        ask: (query) =>
          job === 'sql' ? call.sql(this.database, query) : call.ask(this.database, query, this.accepting),
        kill,
        get alive() {
          return !call.$closed;
        },
      };
    });
    return {
      ask,
      namesFile: (file) => processFor('views').call.namesFile(this.database, file),
      close() {
        closed = true;
        for (const { kill } of own.values()) kill(new Closed());
      },
    };
  }

  /** For a host that shows the trace in one page. */
  readonly ask = this.connect().ask;

  #takeOpener(): ServiceProcess | undefined {
    const opener = this.#opener;
    this.#opener = undefined;
    return opener?.call.$closed === false ? opener : undefined;
  }

  /** Whether another file has taken the name of the database that was opened, or none has it. */
  get wasReplaced(): boolean {
    return this.#identity !== undefined && this.#identity !== fileVersion(this.database)?.identity;
  }

  /** A process that ends with the session at the latest. */
  start(events?: Partial<ServiceEvents>): ServiceProcess {
    if (this.#closed) throw new Closed();
    // It opens the database by name, and would mix another run with the one that is shown.
    if (this.wasReplaced)
      throw new Error(`${this.database}: it was replaced or removed after it was opened; open it again`);
    const service = startService(this.#fork, this.scratch.path, events);
    this.#processes.add(service);
    void service.exited.then(() => this.#processes.delete(service));
    return service;
  }

  async open(paths: string[], reading: Reading, progress: ServiceEvents['progress']): Promise<void> {
    this.#onProgress = progress;
    ({ database: this.database, title: this.title } = await this.prepare().call.open(paths, reading));
    this.#paths = paths;
    this.#identity = fileVersion(this.database)?.identity;
  }

  /** Keeps the session in step with logs that are being written. Gives the function that stops. */
  follow(logs: string[], events: { grew(): void; failed(error: unknown): void }): () => void {
    const { call, kill } = this.start();
    const keepUp = async () => {
      this.database = path.join(this.scratch.path, 'live.memlane');
      await call.follow(logs, this.database, this.title);
      for (;;) {
        if (await call.poll()) events.grew();
        await sleep(POLL_INTERVAL_MS);
      }
    };
    let stopped = false;
    keepUp().catch((error) => stopped || this.#closed || events.failed(error));
    return () => {
      stopped = true;
      kill(new Closed());
    };
  }

  /** Refuses to write over what was opened. */
  checkOutput(output: string): void {
    checkOutputPlace(output, this.#paths);
  }

  /** `source` is the session's database, or logs of its recording. */
  save(source: string, output: string, ranks?: Reading['ranks']): Promise<void> {
    return this.#alone((service) => service.save(source, output, { title: path.basename(output), ranks }, this.#paths));
  }

  async report(output: string, options: StripOptions): Promise<string[]> {
    return (await this.#alone((service) => service.report(this.database, output, options, this.#paths))).omitted;
  }

  /** Runs a long job in a process of its own, which then gives its memory back. */
  async #alone<T>(job: (service: ServiceProcess['call']) => Promise<T>): Promise<T> {
    const { call, kill } = this.start();
    try {
      return await job(call);
    } finally {
      kill(new Closed());
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    const running = [...this.#processes];
    for (const service of running) service.kill(new Closed());
    await Promise.all(running.map(({ exited }) => exited));
    this.scratch.remove();
  }
}
