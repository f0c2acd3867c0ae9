/** More than a window shows at once. */
const KEPT = 32;

/** A cache for each of the processes that were last read, so that memory does not grow with their number. */
export class RecentProcesses<Cache> {
  private readonly create: (process: number) => Cache;
  private readonly caches = new Map<number, Cache>();

  constructor(create: (process: number) => Cache) {
    this.create = create;
  }

  of(process: number): Cache {
    let cache = this.caches.get(process);
    if (cache === undefined) {
      if (this.caches.size === KEPT) this.caches.delete(this.caches.keys().next().value!);
      this.caches.set(process, (cache = this.create(process)));
    }
    return cache;
  }
}
