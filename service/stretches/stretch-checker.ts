// Checks a run while it goes on, in stretches such as its tests. Order and memory carry over from one to the next.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOST } from '../../analysis/events.ts';
import { followLog, type LogFollower } from '../../collector/agent-log/follow-log.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { LOG_SUFFIX } from '../../collector/agent-log/sidecar.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { type Connection, createDatabase, openDatabase, shareWithReaders } from '../../db/database.ts';
import { ID_SPAN } from '../../db/ids.ts';
import { type Ingest, ingest } from '../../db/ingest.ts';
import { createNodeDriver } from '../../db/node-driver.ts';
import { createTraceSource } from '../../db/queries/create-trace-source.ts';
import type { FindingSideView, TraceSource } from '../../db/queries/trace-source.ts';
import { judgeHazards, type Accepted, type Hazards } from '../check/hazards.ts';
import { scratchFolder } from '../scratch.ts';
import { FollowedProcess } from './followed-process.ts';
import { type Growth, growthOf } from './growth.ts';

/** A kernel that has crashed never sends its footprint. */
const FOOTPRINT_WAIT_MS = 10_000;
const FOOTPRINT_POLL_MS = 2;

export interface Stretch {
  /** Null if nothing was found. Only its findings are the stretch's own. */
  verdict: Hazards | null;
  /** If asked for: that of the GPU that grew most, in any one process. Null if the agent could record none. */
  growth: Growth | null;
}

function isRunning(pid: number): boolean {
  return existsSync(`/proc/${pid}`);
}

export class StretchChecker {
  readonly #folder: string;
  readonly #isOwn: (logName: string) => boolean;
  readonly #policy: Accepted;
  readonly #db: Connection;
  readonly #writer: Ingest;
  readonly #source: TraceSource;
  readonly #logs = new Map<string, LogFollower & { pid?: number | null }>();
  readonly #processes: FollowedProcess[] = [];
  /** Of the stretches that have ended. */
  readonly #names: string[] = [];

  constructor(folder: string, isOwn: (logName: string) => boolean, policy: Accepted) {
    const file = path.join(scratchFolder().path, 'stretches.memlane');
    this.#folder = folder;
    this.#isOwn = isOwn;
    this.#policy = policy;
    this.#db = createDatabase(file);
    shareWithReaders(this.#db);
    this.#writer = ingest(this.#db, [agentLogFormat]);
    this.#writer.preview();
    this.#source = createTraceSource(createNodeDriver(openDatabase(file)));
  }

  /** Reads what the known logs have gained, which leaves less to do when the stretch ends. Calls must not overlap. */
  async keepUp(): Promise<void> {
    for (const [file, log] of this.#logs) {
      await log.poll().catch((error: NodeJS.ErrnoException) => {
        // A process that only asked whether there is a GPU removes its log.
        if (error.code !== 'ENOENT' || log.pid !== undefined) throw error;
        this.#logs.delete(file);
      });
    }
  }

  async endStretch(name: string, { measure = false } = {}): Promise<Stretch> {
    await this.#catchUp();
    const analysers = this.#writer.processes.map(({ analyser }) => analyser);
    const hasFindings = analysers.some((analyser) => analyser.hasHazards);
    if (hasFindings || measure) this.#writer.preview();
    const verdict = hasFindings ? await judgeHazards(this.#source, this.#policy) : null;
    const growth = measure ? await this.#greatestGrowth() : null;
    for (const analyser of analysers) analyser.forgetHazards();
    this.#names.push(name);
    return { verdict, growth };
  }

  /** What is left: the findings that no stretch gave, and all that was not seen. Null if nothing was recorded. */
  async finish(): Promise<Hazards | null> {
    await this.#catchUp();
    for (const log of this.#logs.values()) if (log.pid && !isRunning(log.pid)) log.finish();
    if (this.#processes.length === 0) return null;
    this.#writer.finish();
    compareProcesses(this.#db);
    return judgeHazards(this.#source, this.#policy);
  }

  /** The name of the stretch in which one side of a finding took place. */
  stretchOf({ time, streamId, block }: FindingSideView): string | undefined {
    const id = streamId ?? block?.id;
    if (time === null || id === undefined) return undefined;
    const process = Math.floor(id / ID_SPAN);
    return this.#names[this.#processes[process]?.stretchAt(time - this.#offsetOf(process)) ?? -1];
  }

  async #catchUp(): Promise<void> {
    for (const name of readdirSync(this.#folder).sort()) {
      const file = path.join(this.#folder, name);
      if (name.endsWith(LOG_SUFFIX) && this.#isOwn(name) && !this.#logs.has(file)) this.#follow(file);
    }
    await this.keepUp();
    const deadline = performance.now() + FOOTPRINT_WAIT_MS;
    while (this.#processes.some(({ awaited }) => awaited.size > 0) && performance.now() < deadline) {
      await sleep(FOOTPRINT_POLL_MS);
      await this.keepUp();
    }
    for (const { awaited } of this.#processes) awaited.clear();
  }

  #follow(file: string): void {
    const log = followLog(file, (info) => {
      const process = new FollowedProcess(this.#writer.open(info), () => this.#names.length);
      this.#processes.push(process);
      this.#logs.get(file)!.pid = info.pid;
      return process.emit;
    });
    this.#logs.set(file, log);
  }

  #offsetOf(process: number): number {
    return this.#db.prepare<[number], number>('SELECT time_offset FROM _process WHERE id = ?').pluck().get(process)!;
  }

  async #greatestGrowth(): Promise<Growth | null> {
    const { devices, processes } = await this.#source.overview();
    if (processes.length > 0 && !processes.some(({ sees }) => sees.accesses)) return null;
    let greatest: Growth = { device: 0, bytes: 0, owners: [] };
    for (const { process, device } of devices) {
      const { starts, endTime } = this.#processes[process]!;
      const start = starts.get(this.#names.length);
      if (device === HOST || start === undefined) continue;
      const offset = this.#offsetOf(process);
      // The analysis moves ties up by a nanosecond each.
      const window = { from: offset + start - 1, to: offset + endTime + 1e6 };
      const growth = await growthOf(this.#source, { process, device }, window);
      if (growth.bytes > greatest.bytes) greatest = growth;
    }
    return greatest;
  }
}
