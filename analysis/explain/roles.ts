// Tells from an allocation's stack what part of training the memory serves.
import type { Role, SiteFrame } from './answers.ts';

const OPTIMIZER_FILE = /(?:^|[/\\_])(?:optim|optimizers?|optimization|adamw?|sgd|lamb|lion)(?:[/\\]|\.py$)/;
const LOADING =
  /^(?:_apply|to_empty|reset_parameters|from_pretrained|_?load_(?:from_)?state_dict|_init_sharded_param)$/;
const BACKWARD = /^(?:backward|_engine_run_backward)$|autograd::Engine|^autograd::engine/;

export function isModuleCall(frame: SiteFrame): boolean {
  return frame.function === 'forward' || frame.function === '_call_impl';
}

export function roleOf(innermostFirst: SiteFrame[], site: SiteFrame | null): Role {
  // An optimizer may call back into the program, so only its frames from the blamed one inwards count.
  const inner = innermostFirst.slice(0, site && !site.library ? innermostFirst.indexOf(site) + 1 : undefined);
  if (inner.some((frame) => OPTIMIZER_FILE.test(frame.file) && (frame.library || /step|init/.test(frame.function)))) {
    return 'optimizer';
  }
  if (innermostFirst.some((frame) => BACKWARD.test(frame.function))) return 'backward';
  if (innermostFirst.some((frame) => isModuleCall(frame) || /\bnn[/\\]functional\.py$/.test(frame.file)))
    return 'forward';
  const buildsModule = (frame: SiteFrame) => frame.function === '__init__' && /\bnn[/\\]modules\b/.test(frame.file);
  return innermostFirst.some((frame) => LOADING.test(frame.function) || buildsModule(frame)) ? 'weights' : 'other';
}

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
