// Words a missing edge on the memory of JAX, TensorFlow or MXNet. Each runs its work on streams that no user can name.
import type { Catalog } from '../catalog.ts';
import type { Block } from '../records.ts';
import type { Report } from './report.ts';

export interface Engine {
  name: string;
  /** How code that the framework calls should queue its work. */
  inExtension: string;
  /** Makes the host wait for the framework's own work. */
  hostWait: string;
}

const JAX: Engine = {
  name: 'XLA',
  inExtension:
    "In an FFI handler or a callback, use XLA's stream, or make that stream wait for yours before you return.",
  hostWait: '`jax.block_until_ready` on the array',
};

const TENSORFLOW: Engine = {
  name: 'TensorFlow',
  inExtension:
    'In an op, use `context->eigen_gpu_device().stream()`, or make that stream wait for yours before `Compute` returns.',
  hostWait: '`tf.test.experimental.sync_devices()`',
};

const MXNET: Engine = {
  name: 'MXNet',
  inExtension:
    'In an operator, use `ctx.get_stream<gpu>()`, and take temporaries from the `kTempSpace` resource instead of `Storage`.',
  hostWait: '`wait_to_read()` on the array',
};

/** Why the framework did not wait. */
export const reasonOf = ({ name }: Engine, { kind }: Report): string =>
  kind === 'unsafe-reuse'
    ? `${name} reuses a block as soon as it is freed, whichever other stream is still using it.`
    : `${name} waits only for its own streams.`;

function engineOfBlock(catalog: Catalog, { pool, allocStack }: Block): Engine | undefined {
  const { allocator, name } = catalog.pool(pool) ?? {};
  if (allocator !== 'bfc') return name?.startsWith('MXNet') ? MXNET : undefined;
  return catalog.frames(allocStack).some(({ file }) => /(?:^|\/)(?:lib)?tensorflow(?:$|[/_])/.test(file))
    ? TENSORFLOW
    : JAX;
}

/** The framework whose pool holds the bytes in conflict, if it is one of these. */
export function engineOf(catalog: Catalog, { earlier, later }: Report): Engine | undefined {
  const block = (earlier.access ?? later.access)?.block;
  return block && engineOfBlock(catalog, block);
}
