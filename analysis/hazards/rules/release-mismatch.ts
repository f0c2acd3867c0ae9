import { NO_STACK, type Registration, type ReleaseMethod } from '../../events.ts';
import { bytesOf, callSide, lifetimeSide, type Report } from '../../findings/report.ts';
import type { Acquisition } from '../../memory/address-space.ts';
import type { ReleaseAttempt, Rule, RuleContext } from '../rule.ts';

interface ProperRelease {
  methods: ReleaseMethod[];
  call: string;
}

const BY_FREE: ProperRelease = { methods: ['free', 'free-async'], call: 'cudaFree' };

const PROPER_RELEASE: Partial<Record<Registration, ProperRelease>> = {
  device: BY_FREE,
  managed: BY_FREE,
  'stream-ordered': { ...BY_FREE, call: 'cudaFreeAsync' },
  'graph-private': { ...BY_FREE, call: 'cudaFreeAsync' },
  virtual: { methods: ['unmap'], call: 'cuMemUnmap' },
  'host-allocated': { methods: ['free-host'], call: 'cudaFreeHost' },
  'host-registered': { methods: ['unregister'], call: 'cudaHostUnregister' },
  ipc: { methods: ['ipc-close'], call: 'cudaIpcCloseMemHandle' },
};

/** Other errors, such as those of a dead context or a process on its way out, say nothing about the address. */
const ADDRESS_REFUSED = /INVALID_VALUE|NOT_REGISTERED|INVALID_HANDLE|NOT_MAPPED|NOT_SUPPORTED/;

type Cause = Pick<Report, 'message' | 'device' | 'address' | 'size' | 'earlier'> & { fix: string };

/** The wrong release call for the registration kind, a double release, or an unknown address. */
export function releaseMismatch({ lifetimes, shadow, startsMidRun, report }: RuleContext): Rule {
  function ofLiveMemory({ event }: ReleaseAttempt, { start, block, event: acquired }: Acquisition): Cause | null {
    const proper = PROPER_RELEASE[acquired.registration];
    const holder = lifetimes.tenantAt(event.address)?.block;
    const role = `makes it ${acquired.registration} memory`;
    const earlier = lifetimeSide(block, 'alloc', { operation: acquired.call, role, block: holder?.id ?? null });
    const place = { ...bytesOf(block), earlier };
    if (proper !== undefined && !proper.methods.includes(event.method)) {
      return {
        ...place,
        message: `Memory from ${acquired.call} was released with ${event.call}.`,
        fix: `Release it with \`${proper.call}\`. Remember how each block was obtained, since a mode read at release time may have changed.`,
      };
    }
    if (event.address === start || event.error === null) return null;
    return {
      ...place,
      message: `${event.call} was given a pointer ${event.address - start} bytes into an allocation.`,
      fix: holder?.pool
        ? 'Give the block back to the pool that it came from, not to the driver.'
        : 'Release the pointer that the allocation returned.',
    };
  }

  function ofUnownedMemory({ event, call }: ReleaseAttempt): Cause | null {
    if (event.error === null) return null;
    const former = shadow.lastTenantAt(event.address);
    if (former?.start === event.address) {
      return {
        ...bytesOf(former.block),
        message: 'The same memory was released twice.',
        earlier: lifetimeSide(former.block, 'free', { operation: 'release', role: 'releases the block' }),
        fix: 'Release it once: give the pointer a single owner, or set it to null after the first release.',
      };
    }
    if (startsMidRun) return null;
    const absent = { ...call, name: 'no allocation', stream: null, stack: NO_STACK };
    return {
      message: `${event.call} was given an address that the driver never handed out.`,
      device: null,
      address: event.address,
      size: null,
      earlier: { ...callSide(absent, 'ever returned this address', null), time: null },
      fix: 'Release it with the allocator that it came from, such as `free` for memory from `malloc`.',
    };
  }

  return {
    releasing(attempt) {
      const { event, call, acquisition } = attempt;
      if (event.error !== null && !ADDRESS_REFUSED.test(event.error)) return;
      const cause = acquisition ? ofLiveMemory(attempt, acquisition) : ofUnownedMemory(attempt);
      if (cause === null) return;
      const { fix, ...facts } = cause;
      const later = callSide(call, event.error ? `fails with ${event.error}` : 'releases it', null);
      report({
        kind: 'release-mismatch',
        severity: 'error',
        ...facts,
        later: { ...later, block: facts.earlier.block },
        remedy: { type: 'words', fix },
      });
    },
  };
}
