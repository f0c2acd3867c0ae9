import { isInstalled, isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import { NO_STACK, type StackId } from '../events.ts';
import { sumOf } from '../sum.ts';

const MOST_SITES = 5;

interface Candidate {
  stack: StackId;
  rank: number;
  count: number;
}

/** Picks the few lines that say most about a limit. */
export class SiteRanking {
  readonly #catalog: Catalog;
  readonly #byStack = new Map<StackId, Candidate>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  add(stack: StackId, rank: number): void {
    let candidate = this.#byStack.get(stack);
    if (candidate === undefined) this.#byStack.set(stack, (candidate = { stack, rank, count: 0 }));
    candidate.rank = Math.max(candidate.rank, rank);
    candidate.count++;
  }

  best(): StackId[] {
    const candidates = [...this.#byStack.values()].filter(({ stack }) => stack !== NO_STACK);
    const lines = [...Map.groupBy(candidates, ({ stack }) => this.#catalog.lineKey(stack)).values()].map((group) => {
      const { stack, rank } = group.reduce((best, other) => (other.rank > best.rank ? other : best));
      const site = this.#catalog.site(stack);
      const count = sumOf(group, ({ count }) => count);
      return { stack, rank, count, users: site !== null && !isLibraryFrame(site), own: !!site && !isInstalled(site) };
    });
    const users = lines.filter(({ users }) => users);
    return (users.length > 0 ? users : lines)
      .sort((a, b) => b.rank - a.rank || Number(b.own) - Number(a.own) || b.count - a.count)
      .slice(0, MOST_SITES)
      .map(({ stack }) => stack);
  }
}
