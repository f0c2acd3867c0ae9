// Groups a device's blocks by the line that is blamed for them.
import type { DeviceHistory } from '../allocator/history.ts';
import { AUTOTUNING, blamedFrame } from '../blame.ts';
import { type Holding, holdingOf } from '../memory/holding.ts';
import { sumOf } from '../sum.ts';
import { baseName } from '../units.ts';
import type { CallSite, Owner, Role, SiteFrame } from './answers.ts';
import { ownFrames } from './own-code.ts';
import { isAutogradNode, isCallback, roleOf, roleOfLabel } from './roles.ts';

export type History = DeviceHistory<SiteFrame>;

export const WORKSPACES = 'cuBLAS workspaces';
export const BEFORE_TRACE = 'before the trace (no stack)';
const IN_BACKWARD = 'backward pass (no stack)';
export const UNNAMED = 'no stack';

/** Whether a call site has neither a line nor a label. */
export const isUnplaced = ({ name }: Pick<CallSite, 'name'>): boolean =>
  [BEFORE_TRACE, IN_BACKWARD, UNNAMED].includes(name);

/** A call site's name within a sentence, where "no stack leaks" would say the opposite. */
export const inProse = (name: string): string => (name === UNNAMED ? 'an unknown line' : name);

/** The same, to begin one. */
export const asSubject = (name: string): string => (name === UNNAMED ? 'An unknown line' : name);

/** A distinct way to allocate: a stack, with the source's label. Several may share a call site. */
export interface Origin {
  index: number;
  stackId: number;
  frames: SiteFrame[];
  site: SiteFrame | null;
  name: string;
  /** Equal for origins of one call site. */
  key: string;
  role: Role;
  isWorkspace?: true;
}

export interface Usage {
  origin: Origin;
  bytes: number;
  blocks: number;
}

export class CallSites {
  readonly history: History;
  readonly origins: Origin[] = [];
  /** Each block's index in `origins`. */
  readonly originOf: Int32Array;
  private readonly known = new Map<number, Origin>();
  private readonly hasPythonStacks: boolean;

  private readonly ownPackages: readonly string[] | undefined;

  /** With `ownPackages`, every other installed package counts as a library in the sites that are shown. */
  constructor(history: History, ownPackages?: readonly string[]) {
    this.ownPackages = ownPackages;
    this.history = history;
    const { count, preexisting, stack, label, pool } = history.blocks;
    const sample = history.frames(stack.findLast((id, i) => id !== 0 && pool[i] !== 0) ?? 0);
    this.hasPythonStacks = sample.some(isPython);
    this.originOf = new Int32Array(count);
    for (let i = 0; i < count; i++)
      this.originOf[i] = this.origin(stack[i]!, pool[i]!, label[i]!, i < preexisting).index;
    this.claimAutogradHooks();
  }

  /** Takes cuBLAS's workspaces off the line that happened to multiply first. They keep its role, as in a snapshot. */
  setWorkspacesApart(isWorkspace: (block: number) => boolean): void {
    const { count, pool } = this.history.blocks;
    const indexOfRole = new Map<Role, number>();
    for (let i = 0; i < count; i++) {
      if (!isWorkspace(i) || this.history.pools.get(pool[i]!)?.allocator !== 'pytorch') continue;
      const { role } = this.ofBlock(i);
      if (!indexOfRole.has(role)) {
        const index = this.origins.length;
        const name = WORKSPACES;
        this.origins.push({ index, stackId: 0, frames: [], site: null, name, key: name, role, isWorkspace: true });
        indexOfRole.set(role, index);
      }
      this.originOf[i] = indexOfRole.get(role)!;
    }
  }

  ownFrames(frames: SiteFrame[]): SiteFrame[] {
    return ownFrames(frames, this.ownPackages ?? []);
  }

  /** Leaks and steps are found by an origin's own line, which tells more apart than the one that is shown. */
  private shown(origin: Origin): Pick<Origin, 'site' | 'name' | 'key'> {
    const site = this.ownPackages && origin.site?.language === 'python' && this.ownFrames(origin.frames)[0];
    return site ? { site, name: siteName(site), key: siteKey(site) } : origin;
  }

  ofBlock(index: number): Origin {
    return this.origins[this.originOf[index]!]!;
  }

  origin(stackId: number, pool = 0, label = 0, preexisting = false): Origin {
    const early = preexisting && stackId === 0;
    const pytorch = stackId === 0 && this.history.pools.get(pool)?.allocator === 'pytorch';
    const id = (stackId * this.history.labels.length + label) * 3 + (early ? 1 : pytorch ? 2 : 0);
    let origin = this.known.get(id);
    if (!origin) {
      const frames = this.history.frames(stackId);
      // Autograd runs the backward pass on a thread of its own, which has no Python frames.
      const onAutogradThread = pytorch && !early && label === 0 && this.hasPythonStacks;
      const site = blamed(frames);
      const role = onAutogradThread ? 'backward' : (roleOfLabel(this.history.labels[label]) ?? roleOf(frames, site));
      // A label or an autograd node says more than a line inside a framework.
      const description = site && !site.library ? null : this.history.labels[label] || autogradNode(frames);
      // A dump of one instant has no before.
      const unnamed = early && this.history.sees.lifetimes ? BEFORE_TRACE : onAutogradThread ? IN_BACKWARD : UNNAMED;
      const located = description ? null : site;
      const name = description || (site ? siteName(site) : unnamed);
      const key = located ? siteKey(located) : name;
      origin = { index: this.origins.length, stackId, frames, site: located, name, key, role };
      this.known.set(id, origin);
      this.origins.push(origin);
    }
    return origin;
  }

  /**
   * Python code that autograd's thread calls, such as a hook or a checkpoint's second forward pass, shows no
   * `backward()` in its stack. It is known as a callback that runs between the backward pass's own allocations.
   */
  private claimAutogradHooks(): void {
    const { count, preexisting } = this.history.blocks;
    const callbacks = this.origins.map(({ frames }) => isCallback(frames));
    const onOwnThread = this.origins.map(
      ({ frames, index }) => !callbacks[index] && !isAutogradNode(frames[0]) && frames.some(isPython),
    );
    // Where no stack begins as a thread does, stacks are cut short or Python is embedded.
    if (!onOwnThread.includes(true)) return;
    const hooks = new Set<Origin>();
    const undecided = new Set<Origin>();
    let inBackward = false;
    for (let i = preexisting; i < count; i++) {
      const origin = this.ofBlock(i);
      if (onOwnThread[origin.index]) {
        inBackward = false;
        if (undecided.size > 0) undecided.clear();
      } else if (origin.role === 'backward') inBackward = true;
      else if (callbacks[origin.index] && origin.role !== 'optimizer') undecided.add(origin);
      if (!inBackward || undecided.size === 0) continue;
      for (const hook of undecided) hooks.add(hook);
      undecided.clear();
    }
    for (const hook of hooks) hook.role = 'backward';
  }

  /** Whether a block counts in the device's allocated level. */
  counts(index: number): boolean {
    return this.history.blocks.pool[index] !== 0 || this.holding(index) === 'allocated';
  }

  holding(index: number): Holding {
    const { blocks, labels, pooled } = this.history;
    return holdingOf({ pool: blocks.pool[index]!, label: labels[blocks.label[index]!]! }, pooled);
  }

  /** What each origin has allocated and not yet freed. */
  usageAt(time: number): Usage[] {
    const { count, allocTime, freeTime, size } = this.history.blocks;
    const usage = this.origins.map((origin) => ({ origin, bytes: 0, blocks: 0 }));
    for (let i = 0; i < count && allocTime[i]! <= time; i++) {
      if (freeTime[i]! <= time || !this.counts(i)) continue;
      const entry = usage[this.originOf[i]!]!;
      entry.bytes += size[i]!;
      entry.blocks++;
    }
    return usage.filter((entry) => entry.blocks > 0);
  }

  /** Equal for the origins of one owner. A line is listed apart for what its backward pass allocates. */
  ownerKey(origin: Origin): string {
    return `${origin.role === 'backward' && !origin.isWorkspace}\n${this.shown(origin).key}`;
  }

  /** Largest first. */
  owners(usage: Usage[]): Owner[] {
    const largestFirst = usage.toSorted((a, b) => b.bytes - a.bytes);
    return [...Map.groupBy(largestFirst, ({ origin }) => this.ownerKey(origin)).values()]
      .map((group) => ({
        ...this.callSite(group.map(({ origin }) => origin)),
        bytes: sumOf(group, (entry) => entry.bytes),
        blocks: sumOf(group, (entry) => entry.blocks),
      }))
      .sort((a, b) => b.bytes - a.bytes);
  }

  /** Describes origins of one call site by the first. */
  callSite(origins: Origin[]): CallSite {
    const { role, frames } = origins[0]!;
    const { name, site } = this.shown(origins[0]!);
    const stackIds = new Set(origins.map(({ stackId }) => stackId && this.history.idBase + stackId));
    const pass =
      site && isAutogradNode(frames[0]) && origins.every((origin) => origin.role === 'backward')
        ? ' (backward pass)'
        : '';
    return { name: name + pass, site, role, stack: frames, stackIds: [...stackIds] };
  }
}

const siteKey = (site: SiteFrame): string => `${site.file}\n${site.line}\n${site.function}`;
const isPython = (frame: SiteFrame): boolean => frame.language === 'python';

/** Whether any block is allocated or freed during the trace. */
export function hasHistory({ blocks }: History): boolean {
  return blocks.count > blocks.preexisting || blocks.reusableTime.some((time) => time !== Infinity);
}

/** Of a stack of nothing but operators the outermost tells most, since the innermost is always `aten::empty`. */
function blamed(frames: SiteFrame[]): SiteFrame | null {
  const site = blamedFrame(frames, (frame) => frame.library);
  if (!site?.library || site.function === AUTOTUNING) return site;
  const informative = frames.find(isPython);
  return informative ?? frames.findLast((frame) => frame.language === 'operator') ?? site;
}

/** Names backward work that has only native frames. */
function autogradNode(frames: SiteFrame[]): string | undefined {
  if (frames.some(isPython)) return undefined;
  const node = frames.map((frame) => /(\w+(?:Backward\d*|Grad))::apply\(/.exec(frame.function)?.[1]).find(Boolean);
  return node && `backward pass (${node})`;
}

export function siteName(site: SiteFrame): string {
  const file = baseName(site.file);
  return site.line && file ? `${file}:${site.line}` : site.function;
}
