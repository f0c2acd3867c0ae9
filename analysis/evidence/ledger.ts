// Counts how each access is known, and all that could matter and was not seen.
import type { Catalog } from '../catalog.ts';
import { NO_STACK, type StackId } from '../events.ts';
import type { Call } from '../hazards/placed-access.ts';
import { type EvidenceTally, type Unseen, UNSEEN_KINDS, type UnseenKind } from '../records.ts';
import type { Grade } from './grade.ts';
import { type Heuristic, HEURISTICS } from './heuristics.ts';
import { isHandWritten } from './kernel-origin.ts';
import { SiteRanking } from './site-ranking.ts';
import { RECORD_DEEP, UNSEEN_WORDS } from './unseen-words.ts';

/** Of each kind. Further questions are counted in one entry that names no lines. */
const MOST_QUESTIONS = 500;

export type Place = StackId | Pick<Call, 'stack' | 'forwardStack' | 'captured'>;

/** Whoever enters something says here whether a deep recording would see it. */
interface Settlement {
  deepSettles?: boolean;
}

interface Question extends Settlement {
  count: number;
  sites: StackId[];
  message?: string;
}

interface Limit extends Settlement {
  count: number;
  sites: SiteRanking;
  /** What the source said, where that is more exact than the kind's own words. */
  messages: Set<string>;
}

export class Ledger {
  readonly catalog: Catalog;
  readonly isDeep: boolean;
  readonly #grades: Record<Grade, number> = { observed: 0, declared: 0, guessed: 0 };
  readonly #setAside = new Map<Heuristic, number>();
  readonly #questions = new Map<UnseenKind, Map<string, Question>>();
  readonly #limits = new Map<UnseenKind, Limit>();

  constructor(catalog: Catalog, isDeep: boolean) {
    this.isDeep = isDeep;
    this.catalog = catalog;
  }

  /** Whether work has run whose accesses are wholly unknown. */
  get missedWork(): boolean {
    return this.#limits.has('paused') || this.#limits.has('graph-contents') || this.#limits.has('unread-call');
  }

  judged(grade: Grade): void {
    const grades = this.#grades;
    // Each by its name, since a computed key would be searched for at every access.
    if (grade === 'guessed') grades.guessed++;
    else if (grade === 'declared') grades.declared++;
    else grades.observed++;
  }

  setAside(heuristic: Heuristic, call: Call, count = 1): void {
    this.#setAside.set(heuristic, (this.#setAside.get(heuristic) ?? 0) + count);
    this.#limit('set-aside', count).sites.add(this.#stackOf(call), isHandWritten(call) ? 1 : 0);
  }

  /** These lines may conflict, and the recording cannot tell. */
  ask(kind: UnseenKind, ...places: Place[]): Settlement {
    const { key, sites } = this.#linesOf(places);
    return this.#question(kind, key, {
      count: 0,
      sites,
      deepSettles: kind === 'freed-in-struct' || kind === 'end-pointer',
    });
  }

  /** Takes back a question that has become a finding. */
  withdraw(kind: UnseenKind, ...places: Place[]): void {
    this.#questions.get(kind)?.delete(this.#linesOf(places).key);
  }

  /** The check is incomplete for a reason that no line of the program holds. */
  incomplete(kind: UnseenKind, message = UNSEEN_WORDS[kind].message): void {
    this.#question(kind, message, { count: 0, sites: [], message });
  }

  /** A limit of recording came up here. Places with a higher `rank` are named first. */
  limit(kind: UnseenKind, place: Place, rank = 0, message?: string): Settlement {
    const limit = this.#limit(kind, 1);
    limit.sites.add(this.#stackOf(place), rank);
    if (message !== undefined) limit.messages.add(message);
    return limit;
  }

  tally(): EvidenceTally {
    const setAside = [...this.#setAside].map(([heuristic, count]) => ({
      heuristic,
      reason: HEURISTICS[heuristic],
      count,
    }));
    return { ...this.#grades, setAside: setAside.sort((a, b) => b.count - a.count) };
  }

  entries(): Unseen[] {
    const open = UNSEEN_KINDS.flatMap((kind) =>
      [...(this.#questions.get(kind)?.values() ?? [])]
        .sort((a, b) => b.count - a.count)
        .map(({ deepSettles, ...question }): Unseen => ({
          kind,
          open: true,
          ...this.#words(kind, deepSettles),
          ...question,
        })),
    );
    const limits = UNSEEN_KINDS.flatMap((kind): Unseen[] => {
      const limit = this.#limits.get(kind);
      if (limit === undefined) return [];
      const message = [...limit.messages].join(' ') || UNSEEN_WORDS[kind].message;
      return [
        {
          kind,
          open: false,
          ...this.#words(kind, limit.deepSettles),
          message,
          count: limit.count,
          sites: limit.sites.best(),
        },
      ];
    });
    return [...open, ...limits];
  }

  #words(kind: UnseenKind, deepSettles = false) {
    const words = UNSEEN_WORDS[kind];
    return deepSettles && !this.isDeep ? { ...words, remedy: `${RECORD_DEEP} ${words.remedy}` } : words;
  }

  #linesOf(places: Place[]): { key: string; sites: StackId[] } {
    const byLine = new Map<string, StackId>();
    for (const stack of places.map((place) => this.#stackOf(place))) {
      if (stack !== NO_STACK) byLine.set(this.catalog.lineKey(stack), stack);
    }
    return { key: [...byLine.keys()].sort().join('\n'), sites: [...byLine.values()] };
  }

  #stackOf(place: Place): StackId {
    if (typeof place === 'number') return place;
    return this.catalog.workStack(place.captured?.stack || place.stack, place.forwardStack);
  }

  #question(kind: UnseenKind, key: string, fresh: Question): Question {
    let questions = this.#questions.get(kind);
    if (questions === undefined) this.#questions.set(kind, (questions = new Map()));
    if (questions.size >= MOST_QUESTIONS && !questions.has(key)) [key, fresh] = ['', { count: 0, sites: [] }];
    if (!questions.has(key)) questions.set(key, fresh);
    const question = questions.get(key)!;
    question.count++;
    return question;
  }

  #limit(kind: UnseenKind, count: number): Limit {
    let limit = this.#limits.get(kind);
    if (limit === undefined) {
      this.#limits.set(kind, (limit = { count: 0, sites: new SiteRanking(this.catalog), messages: new Set() }));
    }
    limit.count += count;
    return limit;
  }
}
