// Describes calls for a journal, whose reader has no access to the process's stacks and sources.
import type { Catalog } from '../catalog.ts';
import { edgeOf, streamName } from '../findings/source-names.ts';
import type { Call } from '../hazards/placed-access.ts';
import type { JournalCall } from './journal.ts';

function syncAfter(catalog: Catalog, call: Call): JournalCall['sync'] {
  const site = edgeOf(catalog, catalog.site(call.stack), 'after');
  let code: string | null = null;
  if (site?.language !== 'python') {
    const isLegacy = catalog.stream(call.stream)?.flavor === 'legacy';
    const stream = isLegacy ? 'cudaStreamLegacy' : streamName(catalog, call.stack)?.name;
    code = stream ? `cudaStreamSynchronize(${stream});` : 'cudaDeviceSynchronize();';
  } else if (call.operator !== null || catalog.uses('pytorch')) {
    // Collectives and backward passes need not run on the current stream.
    const onCurrent = call.kind !== 'collective' && !call.forwardStack;
    code = onCurrent ? 'torch.cuda.current_stream().synchronize()' : 'torch.cuda.synchronize()';
  } else if (catalog.uses('cupy')) {
    code = 'cupy.cuda.get_current_stream().synchronize()';
  }
  const edit = code && site?.line ? { code, place: 'after' as const, file: site.file, line: site.line } : null;
  return { code: code ?? 'stream.synchronize()', edit };
}

export class JournalCalls {
  readonly #catalog: Catalog;
  readonly #tell: (call: JournalCall) => void;
  readonly #ids = new Map<string, number>();

  constructor(catalog: Catalog, tell: (call: JournalCall) => void) {
    this.#catalog = catalog;
    this.#tell = tell;
  }

  idOf(call: Call): number {
    const { kind, name, operator, watched, stream, stack, forwardStack, captured } = call;
    const key = `${stream} ${stack} ${forwardStack} ${captured?.stack} ${watched} ${operator} ${name}`;
    let id = this.#ids.get(key);
    if (id !== undefined) return id;
    this.#ids.set(key, (id = this.#ids.size + 1));
    const workStack = this.#catalog.workStack(captured?.stack || stack, forwardStack);
    const frame = this.#catalog.site(workStack);
    const site = frame && { file: frame.file, line: frame.line, function: frame.function, language: frame.language };
    const sync = syncAfter(this.#catalog, call);
    this.#tell({ id, kind, name, operator, watched, stream, stack, forwardStack, workStack, site, sync });
    return id;
  }
}
