// The errors that reach the program. Each repeats the allocator's warning, or is all that a notebook shows.
import { deviceNumber } from '../syntax/numbers.ts';
import { PRINTED_SIZE, printedBytes } from '../syntax/printed-size.ts';

const FROM_POOL = new RegExp(`Out of memory while trying to allocate (${PRINTED_SIZE})`);
/** XLA without its pool, as under XLA_PYTHON_CLIENT_ALLOCATOR=platform. */
const FROM_DRIVER = /Failed to allocate request for \S{1,20} \((\d{1,15}B)\) on device ordinal (\d{1,9})\b/;
const FOR_TENSOR =
  /OOM when allocating tensor with shape ?\[([\d, ]{1,400})\] and type (\w{1,40}) on \S{1,200} by allocator (\w{1,80})/;

export const ERROR_LINE = new RegExp([FROM_POOL, FROM_DRIVER, FOR_TENSOR].map(({ source }) => source).join('|'));

/** TensorFlow's other types of a fixed size carry it in their names, as `int64` and `float8_e5m2` do. */
const TYPE_BITS = new Map(Object.entries({ bool: 8, half: 16, float: 32, double: 64 }));

export interface FailedRequest {
  bytes: number;
  allocator: string | null;
}

export function failedRequest(line: string): FailedRequest | null {
  if (!ERROR_LINE.test(line)) return null;
  const [, exact, ordinal] = FROM_DRIVER.exec(line) ?? [];
  const [, shape, type, pool] = FOR_TENSOR.exec(line) ?? [];
  const bytes = shape ? tensorBytes(shape, type!) : printedBytes(exact ?? FROM_POOL.exec(line)?.[1]);
  if (!bytes || !Number.isSafeInteger(bytes)) return null;
  return { bytes, allocator: ordinal ? `GPU_${deviceNumber(ordinal)}_platform` : (pool ?? null) };
}

function tensorBytes(shape: string, type: string): number {
  const bits = TYPE_BITS.get(type) ?? Number(/\d+/.exec(type)?.[0] ?? 0);
  return shape.split(',').reduce((bytes, length) => bytes * Number(length), Math.ceil(bits / 8));
}
