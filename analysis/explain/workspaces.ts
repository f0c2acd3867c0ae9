// Tells cuBLAS's workspaces from tensors in a trace without accesses, such as a snapshot.
import type { SiteFrame } from './answers.ts';
import type { CallSites } from './call-sites.ts';

const MiB = 2 ** 20;
/** PyTorch's defaults before and from Hopper, and what `CUBLAS_WORKSPACE_CONFIG=:4096:8` asks for. */
const USUAL_SIZES = [8 * MiB + 128 * 1024, 32 * MiB];
/** cuBLASLt gets one of its own beside the first. */
const LT_SIZE = MiB;
const MAKES_WORKSPACE = /^at::cuda::(?:getNew\w*Workspace|getCUDABlasLtWorkspace|getCurrentCUDABlasHandle)\b/;

/** Whatever such a call returns is an activation, which does not last. */
function isLayerCall(frames: SiteFrame[]): boolean {
  const innermost = frames.find(({ language }) => language === 'python');
  return innermost !== undefined && /\btorch[/\\]nn[/\\](?:modules[/\\]linear|functional)\.py$/.test(innermost.file);
}

/**
 * Native frames name a workspace. Without them, it is the one block of the usual size that a layer's call, or the
 * backward pass, keeps for good on a stream, although what it allocates later is freed.
 */
export function guessWorkspaces(sites: CallSites): Set<number> {
  const { count, size, stream, freeTime } = sites.history.blocks;
  const lastFreed = new Int32Array(sites.origins.length).fill(-1);
  const lasting: number[] = [];
  for (let i = 0; i < count; i++) {
    if (freeTime[i] === Infinity) lasting.push(i);
    else lastFreed[sites.originOf[i]!] = i;
  }
  const named = sites.origins.map(({ frames }) => frames.some((frame) => MAKES_WORKSPACE.test(frame.function)));
  if (named.includes(true)) return new Set(lasting.filter((i) => named[sites.originOf[i]!]));

  const alone = (blocks: number[]) =>
    [...Map.groupBy(blocks, (i) => stream[i]).values()].flatMap((alike) => (alike.length === 1 ? alike : []));
  const outlasting = lasting.filter((i) => lastFreed[sites.originOf[i]!]! > i);
  const inLayers = outlasting.filter((i) => isLayerCall(sites.ofBlock(i).frames));
  const forward = alone(inLayers.filter((i) => USUAL_SIZES.includes(size[i]!)));
  const isBeside = (i: number) => forward.some((other) => stream[other] === stream[i]);
  const lt = alone(inLayers.filter((i) => size[i] === LT_SIZE && isBeside(i)));
  const isAlike = (i: number) => forward.some((other) => size[other] === size[i]);
  const backward = alone(outlasting.filter((i) => sites.ofBlock(i).role === 'backward' && isAlike(i)));
  return new Set([...forward, ...lt, ...backward]);
}
