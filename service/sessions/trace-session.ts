import path from 'node:path';
import { fileVersion } from '../file-version.ts';
import { checkOutputPlace } from '../output-file.ts';
import { scratchFolder } from '../scratch.ts';
import { routeQueries, type QueryWorker } from '../../db/queries/remote/router.ts';
import type { StripOptions } from './messages.ts';
import { startService, type Fork, type ServiceProcess } from './service-process.ts';
import type { ServiceEvents } from './trace-service.ts';

/** Ends the calls of a session that was closed on purpose. */
export class Closed extends Error {
  override message = 'The trace was closed.';
}

/** One trace and the processes that work on it. */
export class TraceSession {
  readonly id: number;
  readonly scratch = scratchFolder();
  database = '';
  title = '';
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

  readonly ask = routeQueries((job): QueryWorker => {
    const { call, kill } = job === 'views' && this.#opener?.call.$closed === false ? this.#opener : this.start();
    return {
      ask: (query) => call.ask(this.database, query),
      kill,
      get alive() {
        return !call.$closed;
      },
    };
  });

  /** A process that ends with the session at the latest. */
  start(events?: Partial<ServiceEvents>): ServiceProcess {
    if (this.#closed) throw new Closed();
    // It opens the database by name, and would mix another run with the one that is shown.
    if (this.#identity && this.#identity !== fileVersion(this.database)?.identity)
      throw new Error(`${this.database}: it was replaced or removed after it was opened; open it again`);
    const service = startService(this.#fork, this.scratch.path, events);
    this.#processes.add(service);
    void service.exited.then(() => this.#processes.delete(service));
    return service;
  }

  async open(paths: string[], title: string | undefined, progress: ServiceEvents['progress']): Promise<void> {
    this.#onProgress = progress;
    ({ database: this.database, title: this.title } = await this.prepare().call.open(paths, title));
    this.#paths = paths;
    this.#identity = fileVersion(this.database)?.identity;
  }

  /** Refuses to write over what was opened. */
  checkOutput(output: string): void {
    checkOutputPlace(output, this.#paths);
  }

  /** `source` is the session's database, or the logs that it follows. */
  save(source: string, output: string): Promise<void> {
    return this.#alone((service) => service.save(source, output, path.basename(output), this.#paths));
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
