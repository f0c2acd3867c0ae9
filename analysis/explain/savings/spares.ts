// Which bytes of a block the program could have done without, and for how long.
import { firstIndex } from '../../allocator/history.ts';
import { sumOf } from '../../sum.ts';
import type { SavingKind, SiteFrame } from '../answers.ts';
import type { CallSites } from '../call-sites.ts';
import { isBackward, isCallback, isModuleCall } from '../roles.ts';
import type { Spare } from './levels.ts';
import { isGarbage, lastSighted, type Sighting } from './sightings.ts';
import { Statements } from './statements.ts';
import { SMALL_VIEW, type Uses } from './uses.ts';

const VENDOR_LIBRARY = /\blib(?:cublas|cudnn|cufft|curand|cusolver|cusparse|cutensor|nccl)\w*\.so/;

export interface Unneeded extends Spare {
  kind: SavingKind;
  /** What a small view still reads of the block; 0 if nothing does. */
  viewBytes: number;
  /** False where the program was stopped, and might yet have read it. */
  certain: boolean;
}

export interface Course {
  /** For each loop, the times between its steps. */
  loops: number[][];
  /** When the program was stopped from doing what it meant to: its failed requests, or the end of a cut log. */
  interruptions: number[];
}

export class Spares {
  readonly #sites: CallSites;
  readonly #uses: Uses;
  readonly #course: Course;
  readonly #statements: Statements;
  /** For each origin, the stack that made the last access of its latest block to live out its life as no temporary. */
  readonly #usualEnd = new Map<number, number>();
  /** For each origin whose blocks were last found in one tensor, its elements: a strided view's extent overstates them. */
  readonly #viewBytes = new Map<number, number>();
  /** Origins whose blocks were found in nothing but garbage, which no program can use again. */
  readonly #garbage = new Set<number>();
  /** By origin, as last found. A search looks at its oldest blocks, which are asked about first. */
  readonly #keptByUser = new Map<number, boolean>();
  /** For each block of a backward pass, when that pass made its last. */
  #passEnds: Float64Array | undefined;
  /** When each origin first allocated, in order. */
  readonly #firstAllocations: number[] = [];
  readonly #insideLibrary = new Map<string, boolean>();

  constructor(sites: CallSites, uses: Uses, course: Course) {
    this.#sites = sites;
    this.#uses = uses;
    this.#course = course;
    this.#statements = new Statements(sites);
    const { count, allocTime, freeTime } = sites.history.blocks;
    const seen = new Uint8Array(sites.origins.length);
    for (let i = 0; i < count; i++) {
      if (!seen[sites.originOf[i]!]) this.#firstAllocations.push(allocTime[i]!);
      seen[sites.originOf[i]!] = 1;
      if (freeTime[i]! >= (course.interruptions[0] ?? -Infinity)) continue;
      this.#usualEnd.set(sites.originOf[i]!, this.#isTemporary(i) ? -1 : uses.lastStack[i]!);
    }
    for (const [block, all] of uses.sightings) {
      const [found, origin] = [lastSighted(all), sites.originOf[block]!];
      const bytes = sumOf(found, ({ tensorBytes }) => tensorBytes ?? Infinity);
      this.#viewBytes.set(origin, Math.min(bytes, this.#viewBytes.get(origin) ?? Infinity));
      if (isGarbage(found)) this.#garbage.add(origin);
    }
  }

  /** The end of a block's life, in which nothing uses it, or nothing but a small view. */
  tail(block: number): Unneeded | null {
    if (!this.#isFollowed(block)) return null;
    const uses = this.#uses;
    const { allocTime, freeTime, size } = this.#sites.history.blocks;
    const [last, to] = [uses.lastTime[block]!, freeTime[block]!];
    const used = last > -Infinity;
    const { role, index, site } = this.#sites.ofBlock(block);
    const partBytes = Math.min(uses.viewBytes[block]!, this.#viewBytes.get(index) ?? Infinity);
    const endsInPart = uses.viewSince[block]! > -Infinity && uses.viewSince[block]! < last;
    const viewed = site?.language === 'python' && endsInPart && partBytes <= SMALL_VIEW * size[block]!;
    const viewBytes = viewed ? partBytes : 0;
    const unused = used ? this.#afterLoop(block, viewed ? uses.viewSince[block]! : last) : allocTime[block]! - 0.5;
    const spent = role === 'backward' ? this.#afterBackwardPass(block, unused) : unused;
    const from = viewed ? spent : this.#statements.endOfLastUse(block, uses.lastStack[block]!, spent);
    if (from >= to || (!viewed && this.#isTemporary(block))) return null;

    const { interruptions } = this.#course;
    const stop = interruptions[firstIndex(interruptions.length, (i) => interruptions[i]! > from)] ?? Infinity;
    const mayBeWanted = stop < to && this.#usualEnd.get(index) !== uses.lastStack[block];
    // Another stream may still be at work on a block long after the host queued that work.
    const needsProof = mayBeWanted || role === 'weights' || role === 'optimizer' || uses.onOtherStream[block];
    const found = lastSighted(uses.sightings.get(block));
    const isProven = found.length > 0 ? isGarbage(found) : this.#garbage.has(index);
    const certain = !needsProof || isProven || this.#holdsWholeStep(from, Math.min(to, stop));
    if (!certain && !(mayBeWanted && this.#seemsSpent(block, stop))) return null;
    return { block, bytes: size[block]! - viewBytes, from, to, kind: used ? 'dead' : 'never-used', viewBytes, certain };
  }

  /** The wait of a forward pass's block for the backward pass. */
  wait(block: number): Unneeded | null {
    const { gapStart, gapEnd, gapEndStack } = this.#uses;
    const { history } = this.#sites;
    if (!this.#isFollowed(block) || this.#sites.ofBlock(block).role !== 'forward') return null;
    if (!isBackward(history.frames(gapEndStack[block]!))) return null;
    const bytes = history.blocks.size[block]!;
    // It has to be back before its next user's result is allocated.
    const { allocTime, count } = history.blocks;
    const to = allocTime[firstIndex(count, (i) => allocTime[i]! > gapEnd[block]!) - 1]! - 0.5;
    const from = gapStart[block]!;
    return from < to ? { block, bytes, from, to, kind: 'idle', viewBytes: 0, certain: true } : null;
  }

  /** A block that a loop uses is not dead in the rest of the last round, which ends at the latest where new code runs. */
  #afterLoop(block: number, time: number): number {
    const firsts = this.#firstAllocations;
    const newCode = firsts[firstIndex(firsts.length, (i) => firsts[i]! > time)] ?? Infinity;
    return Math.min(time + this.#uses.period[block]!, newCode - 0.5);
  }

  /** The program can drop a gradient only once `backward()` has returned. */
  #afterBackwardPass(block: number, time: number): number {
    const { blocks, frames } = this.#sites.history;
    const lastStack = this.#uses.lastStack[block]!;
    if (lastStack !== 0 && !isBackward(frames(lastStack))) return time;
    const next = firstIndex(blocks.count, (i) => blocks.allocTime[i]! > time);
    if (this.#passEnds === undefined) {
      this.#passEnds = new Float64Array(blocks.count + 1).fill(-Infinity);
      for (let i = blocks.count - 1; i >= 0; i--) {
        if (this.#sites.ofBlock(i).role === 'backward')
          this.#passEnds[i] = Math.max(blocks.allocTime[i]!, this.#passEnds[i + 1]!);
      }
    }
    return Math.max(time, this.#passEnds[next]! + 0.5);
  }

  /** A later line has used it, and when the program stopped only its own code held it, outside the running call. */
  #seemsSpent(block: number, stop: number): boolean {
    const { lastStack, onOtherStream, sightings } = this.#uses;
    const { role, stackId, index } = this.#sites.ofBlock(block);
    if (role === 'weights' || role === 'optimizer' || role === 'backward' || onOtherStream[block]) return false;
    if (lastStack[block] === 0 || lastStack[block] === stackId) return false;
    const found = sightings.get(block)?.filter(({ time }) => time > stop) ?? [];
    if (found.length > 0) this.#keptByUser.set(index, found.every(isUsersOwn));
    return this.#keptByUser.get(index) === true;
  }

  #isFollowed(block: number): boolean {
    const { pools, blocks } = this.#sites.history;
    if (!this.#sites.counts(block) || block < blocks.preexisting || pools.get(blocks.pool[block]!)?.graphPrivate)
      return false;
    if (pools.get(blocks.pool[block]!)?.allocator === 'pytorch' && this.#uses.isKeptUnnamed(block)) return false;
    if (blocks.pool[block] === 0 && this.#isLibrarysOwn(block)) return false;
    return !this.#uses.managed[block] && !this.#uses.isCublasWorkspace(block);
  }

  /** What a library takes from the driver for itself, as `cublasCreate` does. A Python stack does not show which one. */
  #isLibrarysOwn(block: number): boolean {
    const { frames } = this.#sites.ofBlock(block);
    if (frames.some(({ file }) => VENDOR_LIBRARY.test(file))) return true;
    return frames[0]?.language === 'python' && frames[0].library && this.#uses.isKeptUnnamed(block);
  }

  /** Whether the program has no way to free it sooner: it lives and dies within one call, or is the framework's to free. */
  #isTemporary(block: number): boolean {
    const { history } = this.#sites;
    const [made, freed] = [history.blocks.stack[block]!, this.#uses.freeStack[block]!];
    const last = this.#uses.lastStack[block] || made;
    if (freed === last && history.blocks.freeTime[block]! < this.#uses.nextLineTime[block]!) return true;
    if (freed === made && this.#uses.lastTime[block] === -Infinity) return true;
    const key = `${made} ${last} ${freed}`;
    let inside = this.#insideLibrary.get(key);
    if (inside === undefined) {
      const [maker, user, freer] = [made, last, freed].map((stack) => this.#libraryCall(history.frames(stack)));
      const freeing = history.frames(freed);
      const withinOneCall = Boolean(maker) && user === maker && freer === maker;
      // What a library's constructor makes for itself, such as DistributedDataParallel's first buckets.
      const isOwnState = this.#sites.ofBlock(block).role === 'other' && maker?.endsWith('\n__init__') === true;
      inside = withinOneCall || isOwnState || isBackward(freeing) || isLibraryHook(freeing);
      this.#insideLibrary.set(key, inside);
    }
    return inside;
  }

  /** The user's line and the library function that it is calling, if any. */
  #libraryCall(frames: SiteFrame[]): string | null {
    const [caller] = this.#sites.ownFrames(frames);
    const callee = caller && frames[frames.indexOf(caller) - 1];
    return callee ? [caller.file, caller.line, callee.file, callee.function].join('\n') : null;
  }

  #holdsWholeStep(from: number, to: number): boolean {
    return this.#course.loops.some((times) => {
      const end = times[firstIndex(times.length, (i) => times[i]! > from) + 1];
      return end !== undefined && end <= to;
    });
  }
}

const isUsersOwn = ({ scope, throughGraph, path }: Sighting): boolean =>
  !throughGraph && scope !== undefined && !scope.library && !isModuleCall(scope) && !path?.includes('._');

const isLibraryHook = (frames: SiteFrame[]): boolean => isCallback(frames) && frames.every(({ library }) => library);
