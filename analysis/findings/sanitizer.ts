import { NO_STACK, type SanitizerEvent } from '../events.ts';
import type { FindingSide } from '../records.ts';
import { MESSAGES, type Report } from './report.ts';

const WORDING: Record<SanitizerEvent['kind'], { message: string; roles: [string, string]; fix: string }> = {
  'shared-memory-race': {
    message: 'Two threads of one block access the same shared memory in no fixed order.',
    roles: ['is to shared memory', 'is to the same bytes'],
    fix: 'Put `__syncthreads()` between the two accesses. After an asynchronous copy, first wait for the copy, with `__pipeline_wait_prior(0)` or its barrier: `__syncthreads()` alone does not.',
  },
  'free-in-flight': {
    message: MESSAGES['free-in-flight'],
    roles: ['uses the block', 'releases it'],
    fix: 'Make the releasing stream wait for the other one, with `cudaEventRecord` and `cudaStreamWaitEvent`, before `cudaFreeAsync`.',
  },
  'use-before-alloc': {
    message: MESSAGES['use-before-alloc'],
    roles: ['allocates the block', 'uses it'],
    fix: 'Allocate on the stream that uses the block, or make that stream wait, with `cudaEventRecord` and `cudaStreamWaitEvent`.',
  },
  'use-after-free': {
    message: MESSAGES['use-after-free'],
    roles: ['frees the block', 'uses it'],
    fix: 'Keep the block alive until this call has been queued.',
  },
  'release-mismatch': {
    message: 'The driver refused a release call.',
    roles: ['is out of the sanitizer’s sight', 'fails'],
    fix: 'Release memory once, by the call that suits its allocation. Record the program with Memlane to see that allocation.',
  },
};

/** A fault that compute-sanitizer established, in Memlane's terms. */
export function sanitizerReport({ kind, severity, count, address, size, earlier, later }: SanitizerEvent): Report {
  const { message, roles, fix } = WORDING[kind];
  const side = ({ operation, stack }: SanitizerEvent['later'], role: string): FindingSide => ({
    operation,
    kernel: null,
    role,
    stream: null,
    time: null,
    stack,
    forwardStack: NO_STACK,
    block: null,
    known: null,
  });
  const sides = { earlier: side(earlier, roles[0]), later: side(later, roles[1]) };
  return { kind, severity, count, message, device: null, address, size, ...sides, remedy: { type: 'words', fix } };
}
