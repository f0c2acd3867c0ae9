import { isLibraryFrame } from '../../blame.ts';
import type { Call, PlacedAccess } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { Clock, joinStamp } from '../../ordering/clock.ts';
import { isBuiltInOperator, isHandWritten } from '../kernel-origin.ts';
import { FIRM } from '../weight.ts';

const COMMUNICATION_LIBRARY = /nccl|c10d|(?:^|\/)torch\/distributed\//i;

/**
 * Hands work on shared memory to the journal, and asks about the program's own work on another process's. The
 * question is withdrawn once the processes have been compared.
 */
export function sharedWithProcess({ catalog, lifetimes, shadow, ledger, host, journal }: RuleContext): Rule {
  const imported = new WeakSet<object>();
  const underLibrary = new Map<number, boolean>();

  /** NCCL shares buffers between ranks as well, and sets them up by copies from inside its own library. */
  function isProgramsOwn(call: Call): boolean {
    if (isBuiltInOperator(call)) return true;
    if (call.kind === 'kernel') return isHandWritten(call);
    const site = catalog.site(call.stack);
    return site?.language === 'native' && !isLibraryFrame(site);
  }

  /** Such a copy may also come with the stack of the Python line that called NCCL, or with none. */
  function isLibrarySetUp(call: Call): boolean {
    if (isProgramsOwn(call) || (call.kind !== 'copy' && call.kind !== 'memset')) return false;
    if (!underLibrary.has(call.stack)) {
      const site = catalog.site(call.stack);
      const isNamed = catalog.frames(call.stack).some(({ file }) => COMMUNICATION_LIBRARY.test(file));
      underLibrary.set(call.stack, site === null || isLibraryFrame(site) || isNamed);
    }
    return underLibrary.get(call.stack)! || COMMUNICATION_LIBRARY.test(call.operator ?? '');
  }

  const isCompared = ({ block, call }: PlacedAccess): boolean => block.pool !== null || !isLibrarySetUp(call);

  /** Work from before the export may still be running when the importer starts. */
  function tellRunning(start: bigint, end: bigint): void {
    const running = lifetimes.tenantsIn(start, end).flatMap((tenant) =>
      shadow
        .occupancy(tenant)
        .history.notBefore(host)
        .map((access) => ({ tenant, access })),
    );
    for (const { tenant, access } of running.sort((a, b) => a.access.tick - b.access.tick)) {
      if (!isCompared(access)) continue;
      const clock = new Clock();
      joinStamp(clock, access);
      journal.access(tenant, access);
      journal.work(access.call, access, clock);
    }
  }

  return {
    shared(event) {
      const { direction, address, size } = event;
      const block = lifetimes.tenantAt(address)?.block;
      if (direction === 'import' && block) imported.add(block);
      if (journal.share(event)) tellRunning(address, address + BigInt(size));
    },

    queued(_, { call, stamp, clock, accesses }) {
      for (const { tenant, pointer, access } of accesses) {
        const { block, weight } = access;
        const isImported = block.registration === 'ipc' || (block.registration === 'virtual' && imported.has(block));
        if (isImported && weight === FIRM && isProgramsOwn(call)) ledger.ask('shared-with-process', call);
        if (journal.concerns(tenant, access) && isCompared(access)) {
          journal.access(tenant, access, pointer.size === null ? pointer.address : undefined);
        }
      }
      journal.queued(call, stamp, clock);
    },

    releasing({ event, acquisition }) {
      if (acquisition && event.error === null) journal.release(acquisition);
    },
  };
}
