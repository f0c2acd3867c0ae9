// Gathers the out-of-memory messages and memory_summary() tables in one process's lines.
import type { Frame } from '../../../analysis/events.ts';
import { deviceNumber } from '../syntax/numbers.ts';
import { PRINTED_SIZE, printedBytes } from '../syntax/printed-size.ts';
import { TRACEBACK, Traceback } from '../syntax/traceback/traceback.ts';
import { isPartOf, type Message, MESSAGE_END, MESSAGE_START, parseMessage } from './message.ts';

const RAISED = /Error: (?:\w+ out of memory|Allocation on device)/;
const TABLE_TITLE = /PyTorch CUDA memory summary, device ID (\d{1,9}) /;
const TABLE_FAILURES = /CUDA OOMs: (\d{1,9}) /;
const TABLE_ROW = new RegExp(
  String.raw`\| (Allocated|Requested|GPU reserved) memory \| (${PRINTED_SIZE}) \| (${PRINTED_SIZE}) \|`,
);
const LEVELS = { Allocated: 'allocated', Requested: 'requested', 'GPU reserved': 'reserved' } as const;
/** A terminal or a mail may have wrapped a message over this many lines. */
const MAX_MESSAGE_LINES = 20;

export const REPORT_LINE = new RegExp([TRACEBACK, MESSAGE_START, TABLE_TITLE].map(({ source }) => source).join('|'));

export type Levels = Partial<Record<(typeof LEVELS)[keyof typeof LEVELS], number>>;

export interface Failure {
  kind: 'failure';
  message: Message;
  stack: Frame[];
  /** The exception's own line has it, and not just another that quotes it. */
  raised: boolean;
}

export interface SummaryTable {
  kind: 'table';
  device: number;
  failures: number;
  current: Levels;
  peak: Levels;
}

export type Report = Failure | SummaryTable;

export class ReportReader {
  askedForExabytes = false;
  private readonly reports: Report[] = [];
  private readonly traceback = new Traceback();
  private message: { lines: string[]; stack: Frame[]; raised: boolean } | undefined;
  private table: SummaryTable | undefined;

  add(raw: string): void {
    const line = raw.replace(/\s+/g, ' ').trim();
    if (REPORT_LINE.test(line)) this.endMessage();
    if (MESSAGE_START.test(line)) this.message = { lines: [], stack: this.traceback.stack, raised: RAISED.test(line) };
    this.traceback.add(line);
    if (this.message) {
      const { lines } = this.message;
      if (lines.push(line) === MAX_MESSAGE_LINES || MESSAGE_END.test(lines.slice(-2).join(' '))) this.endMessage();
    }
    this.addToTable(line);
  }

  finish(): Report[] {
    this.endMessage();
    return this.reports.filter((report) => report.kind === 'failure' || Object.keys(report.peak).length > 0);
  }

  private endMessage(): void {
    if (!this.message) return;
    const { lines, stack, raised } = this.message;
    this.message = undefined;
    const message = parseMessage(lines.join(' '));
    this.askedForExabytes ||= lines[0]!.includes('more than 1EB');
    if (!message) return;
    // An exception is often printed again by whatever catches it, whole or cut, with or without its traceback.
    const last = this.reports.findLast((report) => report.kind === 'failure');
    if (last && isPartOf(last.message, message)) last.message = message;
    if (!last || !isPartOf(message, last.message)) this.reports.push({ kind: 'failure', message, stack, raised });
    else if (last.stack.length === 0 || (raised && !last.raised))
      Object.assign(last, { stack, raised: raised || last.raised });
  }

  private addToTable(line: string): void {
    const device = TABLE_TITLE.exec(line)?.[1];
    if (device !== undefined) {
      this.table = { kind: 'table', device: deviceNumber(device), failures: 0, current: {}, peak: {} };
      this.reports.push(this.table);
    }
    if (!this.table) return;
    this.table.failures ||= Number(TABLE_FAILURES.exec(line)?.[1] ?? 0);
    const [, name, current, peak] = TABLE_ROW.exec(line) ?? [];
    if (name === undefined) return;
    const level = LEVELS[name as keyof typeof LEVELS];
    this.table.current[level] ??= printedBytes(current);
    this.table.peak[level] ??= printedBytes(peak);
  }
}
