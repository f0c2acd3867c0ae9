import { NO_STACK, type SanitizerEvent } from '../events.ts';
import type { FindingSide } from '../records.ts';
import { formatAddress, formatBytes } from '../units.ts';
import { MESSAGES, type Report } from './report.ts';

interface Wording {
  message: string;
  roles: [string, string];
  /** The sides that are accesses, rather than allocations or releases. */
  accesses: ('earlier' | 'later')[];
  fix: string;
}

const WORDING: Record<SanitizerEvent['kind'], Wording> = {
  'shared-memory-race': {
    message: 'Two threads of one block access the same shared memory in no fixed order.',
    roles: ['is to shared memory', 'is to the same bytes'],
    accesses: ['earlier', 'later'],
    fix: 'Put `__syncthreads()` between the two accesses. After an asynchronous copy, first wait for the copy, with `__pipeline_wait_prior(0)` or its barrier: `__syncthreads()` alone does not.',
  },
  'free-in-flight': {
    message: MESSAGES['free-in-flight'],
    roles: ['uses the block', 'releases it'],
    accesses: ['earlier'],
    fix: 'Make the releasing stream wait for the other one, with `cudaEventRecord` and `cudaStreamWaitEvent`, before `cudaFreeAsync`.',
  },
  'use-before-alloc': {
    message: MESSAGES['use-before-alloc'],
    roles: ['allocates the block', 'uses it'],
    accesses: ['later'],
    fix: 'Allocate on the stream that uses the block, or make that stream wait, with `cudaEventRecord` and `cudaStreamWaitEvent`.',
  },
  'use-after-free': {
    message: MESSAGES['use-after-free'],
    roles: ['frees the block', 'uses it'],
    accesses: ['later'],
    fix: 'Keep the block alive until this call has been queued.',
  },
  'release-mismatch': {
    message: 'The driver refused a release call.',
    roles: ['is out of the sanitizer’s sight', 'fails'],
    accesses: [],
    fix: 'Release memory once, by the call that suits its allocation. Record the program with Memlane to see that allocation.',
  },
  'out-of-bounds': {
    message: 'An access lay outside the memory that it was meant for.',
    roles: ['is not named by the sanitizer', 'is out of bounds'],
    accesses: ['later'],
    fix: "Size the block for the launch's grid, or mask the accesses past its end. If the address is far from any block, look for a pointer that was freed or never set.",
  },
  'uninitialised-read': {
    message: 'Bytes were read that nothing had written.',
    roles: ['leaves its bytes unwritten', 'is of bytes that nothing wrote'],
    accesses: ['later'],
    fix: 'Fill the block first, as `cudaMemset` or `torch.zeros` does, or read only the part that is written.',
  },
};

function rolesOf({ kind, address, nearest }: SanitizerEvent): Wording['roles'] {
  if (nearest === undefined || address === null) return WORDING[kind].roles;
  const beyond = Number(address - nearest.address) - nearest.size;
  const where =
    address < nearest.address
      ? `lies ${formatBytes(Number(nearest.address - address))} before its start`
      : beyond <= 0
        ? 'runs past its end'
        : `lies ${formatBytes(beyond)} past its end`;
  return [`that lies nearest holds ${formatBytes(nearest.size)} at ${formatAddress(nearest.address)}`, where];
}

/** A fault that compute-sanitizer established, in Memlane's terms. */
export function sanitizerReport(event: SanitizerEvent): Report {
  const { kind, severity, count, address, size } = event;
  const { message, accesses, fix, roles } = { ...WORDING[kind], roles: rolesOf(event), ...event.words };
  const side = (which: 'earlier' | 'later', role: string): FindingSide => ({
    ...event[which],
    kernel: null,
    role,
    stream: null,
    time: null,
    forwardStack: NO_STACK,
    block: null,
    known: accesses.includes(which) ? 'observed' : null,
  });
  const sides = { earlier: side('earlier', roles[0]), later: side('later', roles[1]) };
  return { kind, severity, count, message, device: null, address, size, ...sides, remedy: { type: 'words', fix } };
}
