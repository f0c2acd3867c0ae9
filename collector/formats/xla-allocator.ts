import { HOST } from '../../analysis/events.ts';
import type { LoggedAllocator } from './memory-log.ts';
import { deviceNumber } from './syntax/numbers.ts';

/** The device in a name of TensorFlow's or XLA's, such as `GPU_1_bfc`, `gpu_host_bfc`, `cuda:1` or `TFRT_CPU_0`. */
export function xlaDevice(name: string): number {
  if (/host(?!=)|cpu|pinned/i.test(name)) return HOST;
  return deviceNumber(/\d+/.exec(name)?.[0] ?? '0');
}

export function xlaAllocator(name: string): LoggedAllocator {
  const device = xlaDevice(name);
  const onHost = /(?:gpu|cuda|rocm)_host|pinned/i.test(name) ? 'host-allocated' : 'pageable';
  const onDevice = /async/i.test(name) ? 'stream-ordered' : 'device';
  return {
    device,
    allocator: /bfc/i.test(name) ? 'bfc' : 'other',
    name,
    registration: device === HOST ? onHost : onDevice,
  };
}
