// Infers a holder from stacks and source text, for blocks that no search has found: those of an older log, of another
// framework, or too small to ask about.
import { NAME, parseAround } from '../../findings/source/excerpt.ts';
import { PYTHON, pythonStatement } from '../../findings/source/python.ts';
import type { Statement } from '../../findings/source/statement.ts';
import type { SiteFrame } from '../answers.ts';
import { isModuleCall } from '../roles.ts';
import { callerOfModule, type Holding, inSameFunction, type Life, type SourceLine } from './holding.ts';

const COLLECTOR = /^(?:_?PyGC_Collect\w*|gc_collect\w*|_Py_RunGC|delete_garbage)\b/;
const CALLS_COLLECTOR = /^\s*gc\.collect\(/;
const ADDS_TO = new RegExp(String.raw`^\s*(${NAME})\.(?:append|appendleft|add)\(`);

const isPartOf = (value: string, name: string): boolean =>
  value === name || value.startsWith(`${name}.`) || value.startsWith(`${name}[`);

export class HoldersInSource {
  readonly #sourceLine: SourceLine;
  readonly #statements = new Map<string, Statement | null>();

  constructor(sourceLine: SourceLine) {
    this.#sourceLine = sourceLine;
  }

  of(life: Life): Holding {
    const { origin, own, lastUsed, freed, viewed } = life;
    const caller = callerOfModule(life);
    const intermediate = caller !== undefined && lastUsed.includes(caller) && lastUsed.some(isModuleCall);
    const unnamed = { site: caller ?? own[0] ?? origin.site, names: [], intermediate };

    if (freed.some((frame) => COLLECTOR.test(frame.function)) || CALLS_COLLECTOR.test(freed[0]?.source ?? ''))
      return { ...unnamed, kind: 'cycle' };
    if (intermediate && this.#diesWithResult(life, caller)) return { ...unnamed, kind: 'autograd' };
    for (const site of own) {
      const named = this.#namedAt(site, life, intermediate);
      if (named) return { site, intermediate, ...named, ...(viewed && { kind: 'view' }) };
    }
    return { ...unnamed, kind: viewed ? 'view' : null };
  }

  /** PyTorch's own layers keep nothing but their graph, and a statement that stores no result drops that graph. */
  #diesWithResult({ origin, freed }: Life, caller: SiteFrame): boolean {
    const onlyLayers = origin.frames.slice(0, origin.frames.indexOf(caller)).every((frame) => frame.library);
    return onlyLayers && freed[0] === caller && this.#statement(caller)?.assigned === undefined;
  }

  /** The name that the statement gives its result, if the block's last access or its free goes through that name. */
  #namedAt(site: SiteFrame, { lastUsed, freed }: Life, intermediate: boolean): Pick<Holding, 'kind' | 'names'> | null {
    const statement = this.#statement(site);
    if (!statement || intermediate) return null;
    const user = lastUsed.find((frame) => inSameFunction(frame, site) && frame !== site);
    const isUsed = (name: string) => user && this.#statement(user)?.used.some((value) => isPartOf(value, name));
    const { assigned, lastLine } = statement;

    const next = { ...site, line: lastLine + 1 };
    const passesOn = assigned !== undefined && this.#statement(next)?.used.includes(assigned);
    const container = ADDS_TO.exec(this.#sourceLine(site.file, passesOn ? next.line : statement.firstLine) ?? '')?.[1];
    const isOnlyStored = !passesOn && lastUsed.includes(site) && freed[0] !== site;
    if (container && (isOnlyStored || isUsed(container))) return { kind: 'container', names: [container] };
    if (assigned === undefined || container) return null;

    const freer = freed[0] && inSameFunction(freed[0], site) ? this.#statement(freed[0]) : null;
    const isDropped = freer && (freer.assigned === assigned || freer.deleted.includes(assigned));
    // Freed by any other statement of the function, it was held by something else.
    return isDropped || (!freer && isUsed(assigned)) ? { kind: 'variable', names: [assigned] } : null;
  }

  #statement(frame: SiteFrame): Statement | null {
    const key = `${frame.line} ${frame.file}`;
    if (!this.#statements.has(key)) {
      const excerpt = parseAround({ sourceLine: this.#sourceLine }, frame, PYTHON);
      this.#statements.set(key, excerpt && pythonStatement(excerpt));
    }
    return this.#statements.get(key)!;
  }
}
