/** Items at whole-numbered places below `span`, each with some room. It finds the lowest with enough. */
export class FirstFit<Item> {
  private readonly span: number;
  private room = 0;
  private item: Item | undefined;
  private lower: FirstFit<Item> | undefined;
  private upper: FirstFit<Item> | undefined;

  /** `span` is a power of two. */
  constructor(span: number) {
    this.span = span;
  }

  /** A room of 0 removes the item. */
  set(place: number, item: Item, room: number): void {
    if (this.span === 1) {
      this.item = item;
      this.room = room;
      return;
    }
    const half = this.span / 2;
    if (place < half) (this.lower ??= new FirstFit(half)).set(place, item, room);
    else (this.upper ??= new FirstFit(half)).set(place - half, item, room);
    this.room = Math.max(this.lower?.room ?? 0, this.upper?.room ?? 0);
  }

  first(room: number): Item | undefined {
    return this.room < room ? undefined : (this.item ?? this.lower?.first(room) ?? this.upper?.first(room));
  }
}
