const MAX_REMEMBERED = 200_000;
const MAX_ALIKE = 16;

/** Numbers the distinct values among many repeats. It may forget one and number it again, so its memory is bounded. */
export class Interner<T> {
  private readonly known = new Map<number | string, { value: T; id: number }[]>();
  private readonly same: (a: T, b: T) => boolean;
  private readonly store: (id: number, value: T) => void;
  private count = 0;

  constructor(same: (a: T, b: T) => boolean, store: (id: number, value: T) => void) {
    this.same = same;
    this.store = store;
  }

  /** `key` is anything that is quick to look up and that few distinct values share. */
  idOf(key: number | string, value: T): number {
    let alike = this.known.get(key);
    if (!alike) this.known.set(key, (alike = []));
    for (const entry of alike) if (this.same(entry.value, value)) return entry.id;
    const id = ++this.count;
    if (alike.unshift({ value: { ...value }, id }) > MAX_ALIKE) alike.pop();
    if (id % MAX_REMEMBERED === 0) this.known.clear();
    this.store(id, value);
    return id;
  }
}
