// Which frame of a stack is the user's to change.
import type { Frame } from './events.ts';

const FRAMEWORK_PACKAGES =
  'torch|functorch|triton|cupy|cupyx|cupy_backends|jax|jaxlib|jax_plugins|tensorflow|mxnet|rmm|librmm|cudf|pylibcudf|nvfuser|nvfuser_direct|nvfuser_common|numpy|numba|numba_cuda|cuda|nvidia|memlane';

/** What runs the user's tests and cells. */
const HARNESS_PACKAGES = '_?pytest|pluggy|xdist|execnet|IPython|ipykernel|traitlets|memlane_\\w+';

const FRAMEWORK_PYTHON = new RegExp(
  [
    `(?:^|/)(?:site|dist)-packages/(?:${FRAMEWORK_PACKAGES}|${HARNESS_PACKAGES})/`,
    // The profiler gives paths from the folder that they were imported from.
    '^(?:torch|functorch)/',
    '/torch/(?:_\\w+|nn|cuda|autograd|optim|amp|distributed|utils|fx|functional|storage|serialization|overrides|jit|backends|compiler|profiler)(?:/|\\.py$)',
    '/(?:lib(?:64)?/python3\\.\\d+t?|Lib)/(?!(?:site|dist)-packages/)',
    '^<(?:frozen|built-in|eval_with_key)',
    '/torchinductor_',
    // What Inductor generates, in a cache folder of any name.
    '/[a-z2-7]{2}/c[a-z2-7]{51}\\.py$',
  ].join('|'),
);

const FRAMEWORK_NATIVE_FILE = new RegExp(
  [
    '(?:^|/)(?:lib(?:c|m|dl|pthread|stdc\\+\\+|gomp|ffi|python3[.\\d]*t?|cu\\w+|nv\\w+|nccl|rmm|c10\\w*|torch\\w*|memlane\\w*)|ld-linux[\\w-]*)[-.\\d]*\\.so[.\\d]*$',
    `/(?:site|dist)-packages/(?:${FRAMEWORK_PACKAGES})/`,
    '/cuda[-.\\d]*/(?:.*/)?include/|/targets/[\\w-]+/include/|/include/(?:c\\+\\+|nvtx3|crt|thrust|cub|cuda|rmm|rapids)/',
    '(?:^|/)cuda_\\w+\\.h(?:pp)?$|\\.stub\\.c$|(?:^|/)(?:csu|sysdeps|nptl)/',
    '/include/(?:(?:[\\w-]+/)?bits/|\\w+intrin\\.h$)',
    '/cupy/(?:cupy|cupyx|cupy_backends)/',
    '(?:^|/)(?:aten/src|c10|torch/csrc|Objects|Python|Modules|Include)/',
    '^/rustc/[\\da-f]+/|/registry/src/[\\w.-]+-[\\da-f]{16}/',
    '^\\?*$|^:\\d*$',
  ].join('|'),
);

const FRAMEWORK_NATIVE_FUNCTION =
  /^(?:\w[\w:<>,*& ]* )?(?:at|c10|torch|pybind11|std|xla|tsl|stream_executor|rmm|nvfuser)::|^(?:cu[A-Z]|cuda[A-Z]|nvtx[A-Z]|__cuda|libcudart_static|_?Py[A-Z_]|__libc_|_start$)/;

const FRAMEWORK_RUST_FUNCTION =
  /^<?(?:cubecl_(?:common|core|cuda|runtime|server|std)|burn_(?:autodiff|backend|core|cubecl|fusion|nn|optim|tensor)|cubek_\w+|cudarc|memlane_cubecl|core::(?:mem|ops|option|ptr))::/;

const HARNESS = new RegExp(`(?:^|/)(?:site|dist)-packages/(?:${HARNESS_PACKAGES})/`);

/** The frames inside the test or the cell. Those around it say nothing of the user's code. */
export function insideHarness<F extends Pick<Frame, 'file'>>(innermostFirst: readonly F[]): readonly F[] {
  const harness = innermostFirst.findIndex(({ file }) => HARNESS.test(file));
  return harness < 0 ? innermostFirst : innermostFirst.slice(0, harness);
}

/** The operator, and the innermost frame, of what XLA does to time candidate kernels while it compiles. */
export const AUTOTUNING = 'xla::autotune';

/** Its caller is the inside of a pool that describes itself through NVTX, and so not to blame. */
export const isCalledByPool = (frame: Frame | undefined): boolean => frame?.function.startsWith('nvtxMem') ?? false;

/** Its caller is a kernel's host stub, which carries the line of the kernel and not of the launch. */
export const isCalledByKernelStub = (frame: Frame | undefined): boolean =>
  /__device_stub|^cubecl_core::.*::KernelLauncher\b.*::launch/.test(frame?.function ?? '');

/** The engine's threads run no Python, so their work carries the stack of this call. */
export const startsBackwardPass = (frame: Frame | undefined): boolean =>
  /(?:^|\/)torch\/autograd\/(?:graph|__init__)\.py$/.test(frame?.file ?? '');

/** Whether a frame lies inside a GPU framework, the language's runtime or CUDA. */
export function isLibraryFrame(frame: Frame): boolean {
  const file = frame.file.replaceAll('\\', '/');
  switch (frame.language) {
    case 'operator':
      return true;
    case 'python':
      // Inductor generates its launchers from a string.
      return FRAMEWORK_PYTHON.test(file) || (file === '<string>' && frame.function === 'launcher');
    default:
      return (
        FRAMEWORK_NATIVE_FILE.test(file) ||
        FRAMEWORK_NATIVE_FUNCTION.test(frame.function) ||
        FRAMEWORK_RUST_FUNCTION.test(frame.function) ||
        isCalledByKernelStub(frame)
      );
  }
}

/** The innermost frame outside the libraries, preferring one with a line; else the innermost of all. */
export function blamedFrame<F extends Frame>(
  innermostFirst: readonly F[],
  isLibrary: (frame: F) => boolean = isLibraryFrame,
): F | null {
  // No change to the line that compiles would make any difference to it.
  if (innermostFirst[0]?.function === AUTOTUNING) return innermostFirst[0];
  const isUsers = (frame: F, index: number): boolean => !isLibrary(frame) && !isCalledByPool(innermostFirst[index - 1]);
  return (
    innermostFirst.find((frame, index) => frame.line !== null && isUsers(frame, index)) ??
    innermostFirst.find(isUsers) ??
    innermostFirst[0] ??
    null
  );
}

/** Whether a frame lies in an installed package, rather than beside the program. */
export const isInstalled = ({ file }: Frame): boolean => /[\\/](?:site|dist)-packages[\\/]/.test(file);
