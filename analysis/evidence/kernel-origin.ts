// Who wrote a kernel, which says how far its parameters can be trusted.
import { AUTOTUNING } from '../blame.ts';
import type { Work } from '../events.ts';

type Kernel = Pick<Work, 'name' | 'operator'>;

/** Inductor and XLA pass their kernels only the buffers that they use. */
const GENERATED =
  /^(?:triton_(?:poi|red|per|tem|for)_fused|(?:(?:loop|input)_\w+_fusion|gemm_fusion\w*|fusion|wrapped_[a-z_]+)(?:_\d+)*$)/;
const TORCH = /^(?:void )?at::/;
const VENDOR =
  /^(?:void )?(?:at_cuda_detail::|stream_executor::|DSE::|internal::region_transform|kernel<\w+trf_|cub::|thrust::|cutlass|cu(?:blas|dnn|solver|sparse|fft|rand|tensor|py)|nvjet_|nccl|sm\d+_|(?:volta|turing|ampere|hopper)_)/;

const MOST_NAMES = 1 << 14;
type Origin = 'generated' | 'torch' | 'vendor' | 'other';
const origins = new Map<string, Origin>();
const last = { name: '', origin: 'other' as Origin };

/** Each launch asks several times. */
function originOf(name: string): Origin {
  if (name !== last.name) {
    last.name = name;
    last.origin = rememberedOrigin(name);
  }
  return last.origin;
}

/** A run launches the same few kernels throughout. */
function rememberedOrigin(name: string): Origin {
  let origin = origins.get(name);
  if (origin !== undefined) return origin;
  if (GENERATED.test(name)) origin = 'generated';
  else if (TORCH.test(name)) origin = 'torch';
  else origin = VENDOR.test(name) ? 'vendor' : 'other';
  if (origins.size === MOST_NAMES) origins.clear();
  origins.set(name, origin);
  return origin;
}

export const isGenerated = ({ name }: Kernel): boolean => originOf(name) === 'generated';

export const isTorchKernel = ({ name }: Kernel): boolean => originOf(name) === 'torch';

export const isBuiltInOperator = ({ operator }: Kernel): boolean => operator?.startsWith('aten::') === true;

export const isVendors = (kernel: Kernel): boolean => isTorchKernel(kernel) || originOf(kernel.name) === 'vendor';

/** Of one of NVIDIA's own libraries. CuPy's, CUB's, Thrust's and CUTLASS's take their extents from the user. */
export const isNvidias = ({ name }: Kernel): boolean =>
  originOf(name) === 'vendor' && !/^(?:void )?(?:cupy|cub::|thrust::|cutlass|at_cuda_detail::)/.test(name);

/** The work of a library such as cuBLAS, on behalf of a PyTorch operator. */
export const isLibraryWork = (work: Kernel & { kind: string }): boolean =>
  work.kind !== 'copy' && isBuiltInOperator(work) && !isTorchKernel(work);

/** Whether `--deep` watches it: PyTorch's operators declare their accesses, but for those that follow an index. */
export const isWatchable = (work: Kernel & { kind: string }): boolean =>
  work.kind === 'kernel' &&
  (isTorchKernel(work) ? /^[^<]*(?:index|scatter|gather)/i.test(work.name) : !isBuiltInOperator(work));

/** Not a framework's, a compiler's or NVIDIA's, as far as its name and operator tell. */
export const isHandWritten = (kernel: Kernel): boolean =>
  !isBuiltInOperator(kernel) && kernel.operator !== AUTOTUNING && originOf(kernel.name) === 'other';
