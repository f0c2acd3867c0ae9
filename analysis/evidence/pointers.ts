// Which of a launch's pointers are judged, and which block each one means.
import type { Catalog } from '../catalog.ts';
import { type Access, HOST, type Work } from '../events.ts';
import type { Call } from '../hazards/placed-access.ts';
import type { Shadow } from '../hazards/shadow.ts';
import type { Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import { EndPointers } from './end-pointers.ts';
import type { Heuristic } from './heuristics.ts';
import { isBuiltInOperator, isHandWritten, isLibraryWork, isVendors } from './kernel-origin.ts';
import type { Ledger } from './ledger.ts';
import type { AdmittedAccess } from './weight.ts';

const CUDA_LIBRARY = /(?:^|\/)lib(?:cu(?!da|pti)|nv|npp)\w*\.so|^cu(?:blas|solver|sparse|fft|dnn|rand|tensor)/i;

interface Parts {
  catalog: Catalog;
  lifetimes: Lifetimes;
  shadow: Shadow;
  ledger: Ledger;
}

export class Pointers {
  readonly #parts: Parts;
  readonly #ends: EndPointers;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#ends = new EndPointers(parts.lifetimes);
  }

  /** A work's accesses, less those that the agent's remarks rule out. */
  admit(work: Work, call: Call): readonly AdmittedAccess[] {
    const { catalog, ledger } = this.#parts;
    if (work.unusedWords) ledger.setAside('unused-slot', call, work.unusedWords);
    // Python passes whole arrays, never a pair of iterators.
    const takesIterators =
      work.accesses.length > 1 && work.operator === null && catalog.site(work.stack)?.language !== 'python';
    const admitted: AdmittedAccess[] = [];
    for (let index = 0; index < work.accesses.length; index++) {
      const access = work.accesses[index]!;
      const heuristic = access.remark && this.#rulesOut(access, access.remark);
      if (heuristic) ledger.setAside(heuristic, call);
      else if (this.#isInDoubt(access, work)) admitted.push(asStructWord(access));
      else if (takesIterators && this.#ends.mayBeAnEnd(work, index)) admitted.push({ ...access, maybeAnEnd: true });
      else if (access.size !== 0) admitted.push(access);
    }
    return admitted;
  }

  /** The block that an access leads into, or else the freed one that it used to. Nothing if it is set aside. */
  blockOf(access: AdmittedAccess, call: Call): Tenant | undefined {
    const { lifetimes, shadow, ledger } = this.#parts;
    const present = lifetimes.tenantAt(access.address);
    if (present?.block.freeTime === null) {
      present.viewed ||= !isLibraryWork(call);
      return present;
    }
    const former = present ?? shadow.lastTenantAt(access.address);
    const heuristic = former ? this.#excusesFreed(access, former, call) : 'no-block';
    if (heuristic === null) return former;
    ledger.setAside(heuristic, call);
    return undefined;
  }

  /** Whether a pointer into a freed block may be one that its kernel never follows. If so, it is set aside. */
  isSpare(access: AdmittedAccess, former: Tenant, call: Call, siblings: readonly Access[]): boolean {
    const { catalog, ledger } = this.#parts;
    if (access.evidence !== 'parameter' || access.remark === 'descriptor') return false;
    if (!isBuiltInOperator(call)) {
      if (access.address === former.start && !this.#ends.endsOneOf(access, siblings)) return false;
      const underLibrary = catalog
        .frames(call.stack)
        .some(({ language, file, function: name }) => language === 'python' || [file, name].some(isCudaLibrary));
      if (!underLibrary) return false;
    }
    ledger.setAside('library-spare', call);
    return true;
  }

  /** A library's struct may keep a whole descriptor from an earlier launch, or one for an option that is off. */
  #isInDoubt(access: Access, work: Work): boolean {
    if (access.remark === 'descriptor') return isBuiltInOperator(work) || isVendors(work);
    return access.remark === 'unexplained' && !this.#isWorkspace(access, work);
  }

  /** A library's parameter of its own, at the start of a live block that nothing but libraries has accessed. */
  #isWorkspace(access: Access, work: Work): boolean {
    if (access.evidence !== 'parameter' || !isLibraryWork(work)) return false;
    const { lifetimes } = this.#parts;
    const tenant = lifetimes.tenantAt(access.address);
    if (tenant?.start !== access.address || tenant.block.freeTime !== null || tenant.viewed) return false;
    // Libraries also pass the end of their workspace, where another block may start.
    const before = lifetimes.tenantAt(access.address - 1n);
    return tenant.block.pool !== null && (before === undefined || !leadsInto(work.accesses, before));
  }

  #rulesOut({ address }: Access, remark: NonNullable<Access['remark']>): Heuristic | null {
    if (remark === 'descriptor' || remark === 'table') return null;
    if (remark !== 'unexplained') return remark;
    const { lifetimes, shadow } = this.#parts;
    const tenant = lifetimes.tenantAt(address) ?? shadow.lastTenantAt(address);
    return tenant?.block.device === HOST ? 'host-word-in-operator' : null;
  }

  #excusesFreed(access: AdmittedAccess, former: Tenant, call: Call): Heuristic | null {
    const { lifetimes, ledger } = this.#parts;
    const { block } = former;
    if (access.evidence === 'struct-word') {
      // A descriptor names the very start of its block, which a stale word of the user's own struct seldom does.
      const mayBeFollowed =
        access.address === former.start && isHandWritten(call) && block.registration !== 'graph-private';
      if (mayBeFollowed && !call.watched) ledger.ask('freed-in-struct', block.freeStack, call);
      return 'stale-word';
    }
    if (access.maybeAnEnd) {
      if (!call.watched) ledger.ask('end-pointer', block.freeStack, call);
      return 'end-of-freed';
    }
    const isUnpinned = block.device === HOST && !lifetimes.space().reservations.containing(access.address);
    return isUnpinned ? 'unpinned-host' : null;
  }
}

function asStructWord({ address, mode }: Access): AdmittedAccess {
  return { address, mode, dense: false, size: null, evidence: 'struct-word', rows: undefined, remark: undefined };
}

function leadsInto(accesses: readonly Access[], { start, end }: Tenant): boolean {
  return accesses.some(({ address }) => start <= address && address < end);
}

function isCudaLibrary(name: string): boolean {
  return CUDA_LIBRARY.test(name);
}
