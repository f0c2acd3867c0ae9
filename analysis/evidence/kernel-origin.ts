// Who wrote a kernel, which says how far its parameters can be trusted.
import type { Work } from '../events.ts';

type Kernel = Pick<Work, 'name' | 'operator'>;

/** Inductor passes its kernels only the buffers that they use. */
const GENERATED = /^triton_(?:poi|red|per|tem|for)_fused/;
const VENDOR =
  /^(?:void )?(?:at::|at_cuda_detail::|cub::|thrust::|cutlass|cu(?:blas|dnn|solver|sparse|fft|rand|tensor|py)|nvjet_|nccl|sm\d+_|(?:volta|turing|ampere|hopper)_)/;

export const isGenerated = ({ name }: Kernel): boolean => GENERATED.test(name);

export const isTorchKernel = ({ name }: Kernel): boolean => /^(?:void )?at::/.test(name);

export const isBuiltInOperator = ({ operator }: Kernel): boolean => operator?.startsWith('aten::') === true;

export const isVendors = ({ name }: Kernel): boolean => VENDOR.test(name);

/** The work of a library such as cuBLAS, on behalf of a PyTorch operator. */
export const isLibraryWork = (work: Kernel & { kind: string }): boolean =>
  work.kind !== 'copy' && isBuiltInOperator(work) && !isTorchKernel(work);

/** Whether `--deep` watches it: PyTorch's operators declare their accesses, but for those that follow an index. */
export const isWatchable = (work: Kernel & { kind: string }): boolean =>
  work.kind === 'kernel' &&
  (isTorchKernel(work) ? /^[^<]*(?:index|scatter|gather)/i.test(work.name) : !isBuiltInOperator(work));

/** Not a framework's, a compiler's or NVIDIA's, as far as its name and operator tell. */
export const isHandWritten = (kernel: Kernel): boolean =>
  !isBuiltInOperator(kernel) && !isGenerated(kernel) && !isVendors(kernel);
