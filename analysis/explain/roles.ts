// Tells from an allocation's stack what part of training the memory serves.
import { startsBackwardPass } from '../blame.ts';
import type { TENSOR_CATEGORIES } from '../events.ts';
import type { Role, SiteFrame } from './answers.ts';

const OPTIMIZER_FILE = /(?:^|[/\\_])(?:optim|optimizers?|optimization|adamw?|sgd|lamb|lion)(?:[/\\]|\.py$)/;
const LOADING =
  /^(?:_apply|to_empty|reset_parameters|from_pretrained|_?load_(?:from_)?state_dict|_init_sharded_param)$/;
const BACKWARD = /^(?:backward|_engine_run_backward)$|autograd::Engine|^autograd::engine/;
const THREAD_START = /^(?:<module>|_run_module_as_main|_bootstrap)$/;

export function isModuleCall(frame: SiteFrame): boolean {
  return frame.function === 'forward' || frame.function === '_call_impl';
}

export const isOptimizerFrame = (frame: SiteFrame): boolean => OPTIMIZER_FILE.test(frame.file);

/** A recording gives a backward allocation its forward call's stack, with autograd's node on top. */
export const isAutogradNode = (frame: SiteFrame | undefined): boolean =>
  frame?.language === 'operator' && frame.file === 'autograd';

export const isBackward = (frames: SiteFrame[]): boolean =>
  isAutogradNode(frames[0]) || frames.some(startsBackwardPass);

/** Whether a stack's Python frames begin elsewhere than a program or a thread does: native code made the call. */
export function isCallback(innermostFirst: SiteFrame[]): boolean {
  const outermost = innermostFirst.findLast((frame) => frame.language === 'python');
  return outermost !== undefined && !THREAD_START.test(outermost.function);
}

/** An optimizer may call back into the program, so only the blamed frame, its callees and its own methods count. */
function isOptimizers(innermostFirst: SiteFrame[], site: SiteFrame | null): boolean {
  const blamed = site && !site.library ? innermostFirst.indexOf(site) : innermostFirst.length;
  for (const [index, frame] of innermostFirst.entries()) {
    if (index > blamed && frame.file !== site?.file) break;
    const serves = index > blamed ? /^(?:step|__init__)$/ : /step|init/;
    if (isOptimizerFrame(frame) && (frame.library || serves.test(frame.function))) return true;
  }
  return false;
}

export function roleOf(innermostFirst: SiteFrame[], site: SiteFrame | null): Role {
  if (isAutogradNode(innermostFirst[0])) return 'backward';
  if (isOptimizers(innermostFirst, site)) return 'optimizer';
  if (innermostFirst.some((frame) => BACKWARD.test(frame.function))) return 'backward';
  if (innermostFirst.some((frame) => isModuleCall(frame) || /\bnn[/\\]functional\.py$/.test(frame.file)))
    return 'forward';
  const buildsModule = (frame: SiteFrame) => frame.function === '__init__' && /\bnn[/\\]modules\b/.test(frame.file);
  return innermostFirst.some((frame) => LOADING.test(frame.function) || buildsModule(frame)) ? 'weights' : 'other';
}

const CATEGORY_ROLES = new Map<string, Role>(
  Object.entries({
    parameters: 'weights',
    'optimizer state': 'optimizer',
    inputs: 'forward',
    temporaries: 'other',
    activations: 'forward',
    gradients: 'backward',
    'autograd detail': 'backward',
  } satisfies Record<(typeof TENSOR_CATEGORIES)[number], Role>),
);

/** Where the source itself says what a block is for. */
export const roleOfLabel = (label: string | null | undefined): Role | undefined => CATEGORY_ROLES.get(label ?? '');

export const ROLE_NAMES: Record<Role, string> = {
  weights: 'weights',
  optimizer: 'optimizer',
  forward: 'forward pass',
  backward: 'backward pass',
  other: 'other',
};

/** How to hold less of each. */
export const ROLE_REMEDIES: Record<Exclude<Role, 'other'>, string> = {
  weights: 'load them in a narrower type, or shard them across GPUs',
  optimizer: 'use `fused=True`, which needs no temporaries, or an 8-bit or sharded optimizer',
  forward:
    'use a smaller batch or `torch.utils.checkpoint`, and `torch.inference_mode()` where no gradients are needed',
  backward: 'use a smaller batch with gradient accumulation, and `zero_grad(set_to_none=True)`',
};
