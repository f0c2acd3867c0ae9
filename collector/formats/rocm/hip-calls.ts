// HIP's calls that make and release memory. rocprofv3 records allocations beneath HIP, and no call's result.
import type { Address, Registration, ReleaseMethod, SanitizerEvent } from '../../../analysis/events.ts';
import { NO_STACK } from '../../../analysis/events.ts';
import { asAddress, asSize } from '../syntax/numbers.ts';
import type { Region, RocpdTables } from './rocpd-tables.ts';

export interface HipCall extends Region {
  makes?: Registration;
  releases?: ReleaseMethod;
  /** Null where the capture has no arguments. An allocating call has only the place where it puts its pointer. */
  address: Address | null;
  size: number | null;
}

const MAKES: [RegExp, Registration][] = [
  [/^hip(?:Malloc|ExtMallocWithFlags|MallocPitch|MemAllocPitch|Malloc3D)$/, 'device'],
  [/^hip(?:HostMalloc|HostAlloc|ExtHostAlloc|MallocHost|MemAllocHost)$/, 'host-allocated'],
  [/^hipMallocManaged$/, 'managed'],
  [/^hipMalloc(?:FromPool)?Async$/, 'stream-ordered'],
  [/^hipHostRegister$/, 'host-registered'],
];

const RELEASES = new Map<string, ReleaseMethod>([
  ['hipFree', 'free'],
  ['hipFreeAsync', 'free-async'],
  ['hipHostFree', 'free-host'],
  ['hipFreeHost', 'free-host'],
  ['hipHostUnregister', 'unregister'],
]);

const PROPER_RELEASE: Partial<Record<Registration, string>> = {
  device: 'hipFree',
  managed: 'hipFree',
  'stream-ordered': 'hipFreeAsync',
  'host-allocated': 'hipHostFree',
  'host-registered': 'hipHostUnregister',
};

export async function hipCalls(tables: RocpdTables, regions: Region[]): Promise<HipCall[]> {
  const kinds = new Map<string, Pick<HipCall, 'makes' | 'releases'>>();
  const calls: HipCall[] = [];
  for (const region of regions) {
    const { name } = region;
    if (!kinds.has(name)) {
      kinds.set(name, { makes: MAKES.find(([pattern]) => pattern.test(name))?.[1], releases: RELEASES.get(name) });
    }
    const kind = kinds.get(name)!;
    if (kind.makes ?? kind.releases) calls.push({ ...region, ...kind, address: null, size: null });
  }
  const byEvent = new Map(calls.map((call) => [call.event, call]));
  await tables.each('arg', ['event_id', 'name', 'value'], [], ({ event_id, name, value }) => {
    const call = byEvent.get(event_id);
    if (!call) return;
    if (name === 'size' || name === 'sizeBytes') call.size = asSize(Number(value ?? NaN));
    const isPointer = name === 'ptr' || name === 'dev_ptr' || name === 'hostPtr';
    if (isPointer && (call.releases || call.makes === 'host-registered')) call.address = asAddress(value) ?? 0n;
  });
  return calls;
}

export interface Made {
  address: Address;
  size: number;
  registration: Registration;
  /** The program's own call, if the capture shows one. */
  call: HipCall | undefined;
}

/** `hipFree` and `hipHostFree` release each other's memory in practice, so they pass where the capture shows that. */
export function mismatch(made: Made, release: HipCall, wasFreed: boolean): SanitizerEvent | null {
  const { address, size, registration, call } = made;
  const proper = PROPER_RELEASE[registration];
  if (!call || !proper) return null;
  const suits =
    registration === 'host-registered' || release.releases === 'unregister'
      ? release.name === proper
      : wasFreed || (registration === 'host-allocated') === (release.releases === 'free-host');
  if (suits) return null;
  return {
    type: 'sanitizer-report',
    kind: 'release-mismatch',
    severity: 'error',
    count: 1,
    address,
    size,
    earlier: { operation: call.name, stack: NO_STACK },
    later: { operation: release.name, stack: NO_STACK },
    words: {
      message: `Memory from ${call.name} was released with ${release.name}.`,
      roles: [`makes it ${registration} memory`, 'is the wrong call for that'],
      fix: `Release it with \`${proper}\`. Remember how each block was obtained, since a mode read at release time may have changed.`,
    },
  };
}
