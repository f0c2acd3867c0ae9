// A kernel given `begin` and `end` holds a pointer to whatever follows its block, which it never accesses.
// Only addresses and types decide here, so that neither a name nor a missing source file changes a verdict.
import type { Access, Work } from '../events.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import { isPadded } from '../memory/padding.ts';

/** Two neighbouring parameters of one pointer type, in a demangled signature. */
const POINTER_PAIR = /[(,] ?([^,()]{1,200}\*(?: restrict)?), \1[,)]/;

const mayTakeAPair = (kernel: string): boolean => !kernel.endsWith(')') || POINTER_PAIR.test(kernel);

const isStructWord = ({ evidence }: Access): boolean => evidence === 'struct-word';

export class EndPointers {
  readonly #lifetimes: Lifetimes;
  /** Kernels' arguments that some launch showed to be blocks of their own. */
  readonly #independent = new Set<string>();

  constructor(lifetimes: Lifetimes) {
    this.#lifetimes = lifetimes;
  }

  /** Whether a pointer lies just past the last requested byte of a block that another one leads into. */
  endsOneOf(access: Access, others: readonly Access[]): boolean {
    const before = this.#lifetimes.tenantAt(access.address - 1n);
    if (before === undefined || before.end !== access.address) return false;
    if (isPadded(before.block)) return false;
    return others.some(({ address, mode }) => mode === access.mode && address >= before.start && address < before.end);
  }

  mayBeAnEnd({ name, accesses }: Work, index: number): boolean {
    const access = accesses[index]!;
    if (access.size !== null) return false;
    if (isStructWord(access)) return this.endsOneOf(access, accesses.filter(isStructWord));
    const previous = accesses[index - 1];
    if (previous?.mode !== access.mode || !mayTakeAPair(name)) return false;
    const argument = `${index}/${accesses.length} ${name}`;
    if (this.endsOneOf(access, [previous])) return !this.#independent.has(argument);
    const [begin, end] = [previous, access].map(({ address }) => this.#lifetimes.tenantAt(address));
    if (begin && end && begin !== end) this.#independent.add(argument);
    return false;
  }
}
