import { type BlindSpot, NO_STACK, type NoteEvent, type StackId } from '../events.ts';
import type { AnalysisSink, Unseen, UnseenKind } from '../records.ts';
import type { Ledger } from './ledger.ts';

/** What a source lacks is told from its format, and needs no note. */
const OF_THE_FORMAT: UnseenKind[] = ['no-accesses', 'sanitizer-only'];

/** Keeps a trace's notes and the ledger in step: whatever one says was not checked, so does the other. */
export class Notes {
  readonly #ledger: Ledger;
  readonly #sink: AnalysisSink;
  readonly #said = new Set<string>();

  constructor(ledger: Ledger, sink: AnalysisSink) {
    this.#ledger = ledger;
    this.#sink = sink;
  }

  add({ kind, text, blindSpot, stack = NO_STACK }: NoteEvent): void {
    if (kind === 'cut-short' || kind === 'opaque-pool') this.#ledger.incomplete(kind, text);
    else if (blindSpot === 'forgotten') this.#ledger.incomplete(blindSpot, text);
    else if (blindSpot || kind === 'not-checked') this.#ledger.limit(blindSpot ?? 'unread-call', stack, 0, text);
    this.#say(kind, text);
  }

  notChecked(blindSpot: BlindSpot, text: string, stack: StackId): void {
    this.add({ type: 'note', kind: 'not-checked', text, blindSpot, stack });
  }

  addQuestions(entries: Unseen[]): void {
    for (const { kind, open, message } of entries) {
      if (open && !OF_THE_FORMAT.includes(kind)) this.#say(kind === 'opaque-pool' ? kind : 'not-checked', message);
    }
  }

  #say(kind: NoteEvent['kind'], text: string): void {
    if (this.#said.has(text)) return;
    this.#said.add(text);
    this.#sink.declare({ type: 'note', kind, text });
  }
}
