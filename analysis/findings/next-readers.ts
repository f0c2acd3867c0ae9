import type { Operation } from '../records.ts';
import type { Conflict } from './conflict.ts';

/** Finds the first operation that reads the bytes of a conflict after it. */
export class NextReaders {
  readonly #waiting = new Map<number, Conflict[]>();

  get isWatching(): boolean {
    return this.#waiting.size > 0;
  }

  watch(conflict: Conflict): void {
    const block = conflict.report.later.access?.block.id;
    if (block !== undefined) this.#waiting.set(block, [...(this.#waiting.get(block) ?? []), conflict]);
  }

  see(operation: Operation): void {
    if (!this.isWatching) return;
    for (const { block, offset, size, mode } of operation.accesses) {
      const waiting = mode === 'write' ? undefined : this.#waiting.get(block);
      if (waiting === undefined) continue;
      for (const conflict of waiting) {
        const { later, address, size: length } = conflict.report;
        const start = later.access?.block.address ?? null;
        const from = address === null || start === null ? 0 : Number(address - start);
        const overlaps = offset === null || (offset < from + (length ?? Infinity) && from < offset + size!);
        if (overlaps && operation.time > (later.time ?? 0)) conflict.nextReader = operation;
      }
      const rest = waiting.filter(({ nextReader }) => nextReader === undefined);
      if (rest.length === 0) this.#waiting.delete(block);
      else this.#waiting.set(block, rest);
    }
  }
}
