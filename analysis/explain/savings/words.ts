// Puts savings into words, and says when the recording cannot show any.
import type { UnseenKind } from '../../records.ts';
import { formatBytes } from '../../units.ts';
import type { Saving } from '../answers.ts';
import type { Holding } from './holders.ts';

export const NO_ACCESSES =
  'This trace has no accesses, so it cannot show what to free: `memlane record -- COMMAND` records them.';

/** Each could hide an access to any block. */
const HIDES_ACCESSES: Partial<Record<UnseenKind, string>> = {
  'never-started': 'recording never started',
  paused: 'work ran while recording was paused',
  'graph-contents': 'parts of some graphs were not seen',
  'unread-call': 'the memory of some calls is unknown',
  'opaque-pool': 'a pool hides its blocks',
  'shared-with-process': 'another process may use this memory',
};

export function whyWithheld(unseen: UnseenKind[]): string | null {
  const reason = unseen.map((kind) => HIDES_ACCESSES[kind]).find(Boolean);
  return reason ? `Savings were not looked for: ${reason}. \`memlane check\` says how to record that.` : null;
}

export function caveats(unseen: UnseenKind[]): string[] {
  if (!unseen.includes('pointer-table') && !unseen.includes('freed-in-table')) return [];
  return [
    'A kernel may reach these blocks through a table of pointers, which was not seen. Check before you free them, or record with `--deep`.',
  ];
}

export function describeHolder({ kind, name }: Holding): string | null {
  if (kind === 'cycle') return 'a reference cycle';
  if (kind === 'autograd') return 'the autograd graph';
  if (kind === 'view') return name ? `a small view in \`${name}\`` : 'a small view';
  return name && `\`${name}\``;
}

export function remedy(
  { kind, name, intermediate }: Holding,
  saving: Pick<Saving, 'kind' | 'lastUse' | 'role'>,
  viewBytes: number,
): string {
  const after = saving.lastUse ? `after ${saving.lastUse}` : 'after its last use';
  if (saving.kind === 'idle') return 'Checkpoint it, or offload it with `torch.autograd.graph.save_on_cpu()`.';
  if (saving.kind === 'never-used') return 'Nothing reads or writes it: do not allocate it.';
  if (kind === 'view')
    return `Only ${formatBytes(viewBytes)} of a block is read again: keep a copy of that part, as \`.clone()\` makes.`;
  if (kind === 'cycle')
    return "It waits for Python's collector: break the cycle, or make one of its links a `weakref`.";
  if (saving.role === 'backward') return `Drop the gradients ${after}, as \`zero_grad()\` does.`;
  if (intermediate) {
    return kind === 'autograd'
      ? 'No backward pass reads it: where none follows, run this under `torch.no_grad()`.'
      : "It outlives the module's call that made and used it. If no backward pass follows, run this under `torch.no_grad()`.";
  }
  if (kind === 'variable') return `Add \`del ${name}\` ${after}.`;
  return kind === 'container' ? `Take it out of \`${name}\` ${after}.` : `Free it ${after}.`;
}
