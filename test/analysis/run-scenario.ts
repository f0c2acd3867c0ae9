// Several processes that share memory, written call by call in the order of their shared sequence.
import { Analyser } from '../../analysis/analyser.ts';
import { compareRun } from '../../analysis/run/compare.ts';
import type { JournalEntry } from '../../analysis/run/journal.ts';
import { linkRuns } from '../../analysis/run/links.ts';
import { processInfo } from '../support/traces.ts';
import { BASE, ELSEWHERE, MAIN, Scenario } from './scenario.ts';

const NUMBERED = ['share', 'share-event', 'work', 'event-record', 'event-wait', 'host-sync', 'release', 'graph-launch'];
const SEGMENT_BYTES = 0x10000;

class Sharer extends Scenario {
  run: RunScenario | undefined;
  isSharing = false;

  emit(event) {
    this.isSharing ||= event.type.startsWith('share');
    const isNumbered = this.run && this.isSharing && NUMBERED.includes(event.type);
    super.emit(isNumbered ? { ...event, sequence: ++this.run!.sequence } : event);
  }

  /** Lines are numbered through the whole run. */
  stack() {
    if (this.run) this.at(this.run.pinned ?? ++this.run.line);
    return super.stack();
  }

  /** Its pool's segment at `BASE`. */
  exports(key: string | null = 'segment') {
    this.call({ type: 'share', direction: 'export', address: BASE, size: SEGMENT_BYTES, device: 0, key, offset: 0 });
  }

  /** The same bytes, at `ELSEWHERE`. */
  imports(key: string | null = 'segment') {
    const range = { address: ELSEWHERE, size: SEGMENT_BYTES, device: 0 };
    this.acquire(ELSEWHERE, { ...range, registration: 'ipc' });
    this.call({ type: 'share', direction: 'import', ...range, key, offset: 0 });
  }

  sharesEvent(direction, event: number) {
    this.emit({ type: 'share-event', direction, event, key: `event ${event}` });
  }

  record(event: number, stream = MAIN) {
    this.call({ type: 'event-record', event, scope: { stream } });
  }

  wait(event: number | null, stream = MAIN) {
    this.call({ type: 'event-wait', event, scope: { stream } });
  }

  collective(stream = MAIN, name = 'ncclAllReduce') {
    return this.work(stream, [], { kind: 'collective', name });
  }
}

export class RunScenario {
  sequence = 0;
  line = 1000;
  pinned: number | null = null;
  processes: Sharer[];

  constructor(count = 2) {
    this.processes = Array.from({ length: count }, () => Object.assign(new Sharer(), { run: this }));
  }

  /** Each process ends with a wait for all its work, unless it is among the `abrupt`. */
  logs(abrupt: number[] = []) {
    return this.processes.map(({ events }, index) => {
      const end = { type: 'host-sync', time: events.length * 1000, scope: { context: 1 }, call: 'sync', stack: 0 };
      const last = abrupt.includes(index) ? [] : [{ ...end, sequence: this.sequence + index + 1 }];
      return { info: { machine: 'one', pid: index + 1 }, events: [...events, ...last] };
    });
  }

  compare(abrupt: number[] = []) {
    const journals = this.logs(abrupt).map(({ info, events }) => {
      const entries: JournalEntry[] = [];
      const ignored = { declare() {}, block() {}, segment() {}, operation() {}, levels() {} };
      const analyser = new Analyser(processInfo(info), { ...ignored, journal: (entry) => entries.push(entry) });
      for (const event of events) analyser.push(event);
      analyser.finish();
      return JSON.parse(JSON.stringify(entries));
    });
    const verdicts = linkRuns(journals).map((run) => compareRun(run, journals));
    const findings = verdicts.flatMap((verdict) => verdict.findings);
    const open = verdicts.flatMap(({ unseen }) => unseen.filter((entry) => entry.open));
    return {
      findings,
      races: findings.map(({ earlier, later }) => [earlier.stack, later.stack]),
      questions: open.map(({ sites }) => sites.map(({ stack }) => stack)),
    };
  }
}
