// Puts savings into words, and says when the recording cannot show any.
import type { UnseenKind } from '../../records.ts';
import { baseName, formatBytes } from '../../units.ts';
import type { Saving } from '../answers.ts';
import type { Holding } from './holding.ts';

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

const quoted = (names: string[]): string => names.map((name) => `\`${name}\``).join(' and ');

export function describeHolder({ kind, names, keeper, scope }: Holding): string | null {
  const named = quoted(names) + (scope?.library ? ` in ${baseName(scope.file)}` : '');
  const some = names.length > 0;
  const kept = keeper ? quoted([keeper]) : null;
  switch (kind) {
    case 'cycle':
      return some ? `${named}, in a reference cycle` : 'a reference cycle';
    case 'autograd':
      return some ? `the autograd graph of ${named}` : 'the autograd graph';
    case 'view':
      return some ? `a small view in ${named}` : 'a small view';
    case 'closure':
      return `${named}, which the closure in ${kept} captured`;
    case 'traceback':
      return `${named}, in the traceback of ${kept}`;
    case 'generator':
      return `${named}, in the suspended generator ${kept}`;
    default:
      return some ? named + (kept ? ` in ${kept}` : '') : null;
  }
}

interface Circumstances extends Pick<Saving, 'kind' | 'lastUse' | 'module' | 'role'> {
  viewBytes: number;
  /** Whether `lastUse` lies in the function that knows the holder's names. */
  usedInScope: boolean;
  /** The line that allocates it is the last to use it. */
  unread: boolean;
  usedByBackward: boolean;
}

export function remedy({ kind, names, intermediate, scope }: Holding, saving: Circumstances): string {
  const after = saving.lastUse ? `after ${saving.lastUse}` : 'after its last use';
  if (saving.kind === 'idle') {
    const what = saving.module ? `the calls of ${saving.module}` : 'it';
    return `Wrap ${what} in \`torch.utils.checkpoint\`, or offload with \`torch.autograd.graph.save_on_cpu()\`.`;
  }
  if (saving.kind === 'never-used') return 'Nothing reads or writes it: do not allocate it.';
  if (kind === 'view' && saving.viewBytes === 0) return `Drop the view ${after}, or keep a \`.clone()\` of it.`;
  if (kind === 'view')
    return `Only ${formatBytes(saving.viewBytes)} of a block is read again: keep a copy of that part, as \`.clone()\` makes.`;
  if (kind === 'cycle')
    return "It waits for Python's collector: break the cycle, or make one of its links a `weakref`.";
  if (kind === 'traceback')
    return "Keep only the exception's text, or call `traceback.clear_frames()`. To retry, leave the `except` block first.";
  if (kind === 'autograd' && saving.usedByBackward)
    return 'The graph outlives its backward pass: drop `retain_graph=True` or `create_graph=True`, or delete the result.';
  if (saving.role === 'backward') return `Drop the gradients ${after}, as \`zero_grad()\` does.`;
  if (intermediate) {
    if (kind !== 'autograd')
      return "It outlives the module's call that made and used it. If no backward pass follows, run this under `torch.no_grad()`.";
    const keep = names.length > 0 ? ', or keep only `.detach()` or `.item()` of the result' : '';
    return `No backward pass reads it: run this under \`torch.no_grad()\`${keep}.`;
  }
  if (saving.role === 'optimizer') return `Its optimizer takes no step ${after}: delete that optimizer.`;
  if (scope?.library) return `Have ${baseName(scope.file)} let go of it ${after}, or do not hand it over.`;
  if (saving.role === 'weights' && kind === 'container')
    return `These layers are not called ${after}: drop them, or move them to the host.`;
  if (saving.unread && !saving.usedInScope && (kind === 'attribute' || kind === 'container'))
    return `No later line reads it: do not keep it in ${quoted(names)}.`;
  switch (kind) {
    case 'variable':
      if (saving.usedByBackward)
        return `Delete ${quoted(names)} before the backward pass${saving.lastUse ? ` at ${saving.lastUse}` : ''}: the graph keeps it for as long as it is needed.`;
      return saving.usedInScope
        ? `Add \`del ${names.join(', ')}\` ${after}.`
        : `Delete ${quoted(names)} once ${saving.lastUse ?? 'its last use'} has run.`;
    case 'attribute':
      return `Set ${quoted(names)} to \`None\` ${after}.`;
    case 'container':
      return `Take it out of ${quoted(names)} ${after}, or keep only what you need of that.`;
    case 'closure':
      return `Capture only what the function needs, or clear ${quoted(names)} ${after}.`;
    case 'generator':
      return `Delete ${quoted(names)} in the generator ${after}, before it yields.`;
    default:
      return `Free it ${after}.`;
  }
}
