const PAGE_LIMIT = 64;

/** A sorted set, as pages of arrays. It is the inner loop of a replay, where a general B-tree took twice as long. */
export class SortedList<Key, Item extends Key> {
  /** Only a sole page may be empty. */
  private readonly pages: Item[][] = [[]];
  private readonly compare: (a: Key, b: Key) => number;
  /** Where `seek` stopped. */
  private pageIndex = 0;
  private index = 0;

  constructor(compare: (a: Key, b: Key) => number) {
    this.compare = compare;
  }

  add(item: Item): void {
    const page = this.seek(item);
    // Shifting by hand spares the array that `splice` allocates on every call.
    for (let i = page.length; i > this.index; i--) page[i] = page[i - 1]!;
    page[this.index] = item;
    if (page.length > PAGE_LIMIT) this.pages.splice(this.pageIndex + 1, 0, page.splice(PAGE_LIMIT / 2));
  }

  /** The item has to be in the list. */
  remove(item: Item): void {
    const page = this.seek(item);
    for (let i = this.index + 1; i < page.length; i++) page[i - 1] = page[i]!;
    page.pop();
    if (page.length === 0 && this.pages.length > 1) this.pages.splice(this.pageIndex, 1);
  }

  /** The first item that does not sort before the key. */
  from(key: Key): Item | undefined {
    return this.seek(key)[this.index];
  }

  after(item: Item): Item | undefined {
    return this.seek(item)[this.index + 1] ?? this.pages[this.pageIndex + 1]?.[0];
  }

  /** The last item that sorts before the key. */
  before(key: Key): Item | undefined {
    return this.seek(key)[this.index - 1] ?? this.pages[this.pageIndex - 1]?.at(-1);
  }

  private seek(key: Key): Item[] {
    const { pages, compare } = this;
    let low = 0;
    for (let high = pages.length - 1; low < high;) {
      const middle = (low + high) >>> 1;
      const page = pages[middle]!;
      if (compare(page[page.length - 1]!, key) < 0) low = middle + 1;
      else high = middle;
    }
    const page = pages[(this.pageIndex = low)]!;
    low = 0;
    for (let high = page.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (compare(page[middle]!, key) < 0) low = middle + 1;
      else high = middle;
    }
    this.index = low;
    return page;
  }
}
