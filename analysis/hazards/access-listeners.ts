import { HOST, type Registration } from '../events.ts';
import type { Block } from '../records.ts';
import type { LiveAccess, MemoryKind, Rule } from './rule.ts';

type AccessListener = NonNullable<Rule['accessed']>;

/** Picks the rules that hear of a block's accesses. Most of them concern none of a plain pool's blocks. */
export class AccessListeners {
  readonly #rules: readonly Rule[];
  readonly #byKind = new Map<Registration, AccessListener[][]>();

  constructor(rules: readonly Rule[]) {
    this.#rules = rules;
  }

  of({ occupancy, tenant }: LiveAccess): readonly AccessListener[] {
    return (occupancy.listeners ??= this.#ofKind(tenant.block)) as AccessListener[];
  }

  #ofKind({ registration, pool, device }: Block): AccessListener[] {
    const [isPooled, isOnHost] = [pool !== null, device === HOST];
    let alike = this.#byKind.get(registration);
    if (alike === undefined) this.#byKind.set(registration, (alike = []));
    return (alike[2 * Number(isPooled) + Number(isOnHost)] ??= this.#select({ registration, isPooled, isOnHost }));
  }

  #select(kind: MemoryKind): AccessListener[] {
    return this.#rules.flatMap(({ accessed, concerns }) => (accessed && (concerns?.(kind) ?? true) ? accessed : []));
  }
}
