// A number for each timeline, in a tree that is never changed. Clocks share the branches on which they agree, so that
// copying one is free and comparing two costs only as much as they differ.

const FAN_OUT = 16;
const REMEMBERED_PAIRS = 1 << 14;

export interface TickTree {
  readonly id: number;
  /** How many timelines each of its parts stands for. */
  readonly stride: number;
  /** Of a leaf. Those beyond its end are 0. */
  readonly ticks: readonly number[];
  readonly branches: readonly TickTree[];
}

const NONE: readonly never[] = [];
let lastId = 0;

const leaf = (ticks: readonly number[]): TickTree => ({ id: ++lastId, stride: 1, ticks, branches: NONE });
const fork = (stride: number, branches: TickTree[]): TickTree => ({ id: ++lastId, stride, ticks: NONE, branches });

/** It fits at any height. */
export const NO_TICKS = leaf(NONE);

function heightened(tree: TickTree, stride: number): TickTree {
  while (tree.stride < stride) tree = fork(tree.stride * FAN_OUT, [tree]);
  return tree;
}

/** Thousands of streams ask about the same two branches, such as the host's and the one that they all forked from. */
function remembered<Result>(compute: (a: TickTree, b: TickTree) => Result): typeof compute {
  const pairs = new Float64Array(2 * REMEMBERED_PAIRS);
  const results = new Array<Result>(REMEMBERED_PAIRS);
  return (a, b) => {
    const slot = (Math.imul(a.id + Math.imul(b.id, 0x85ebca6b), 0x9e3779b1) >>> 16) % REMEMBERED_PAIRS;
    if (pairs[2 * slot] !== a.id || pairs[2 * slot + 1] !== b.id) {
      results[slot] = compute(a, b);
      pairs[2 * slot] = a.id;
      pairs[2 * slot + 1] = b.id;
    }
    return results[slot]!;
  };
}

export function tickAt(tree: TickTree, timeline: number): number {
  while (tree.stride > 1) {
    const { stride, branches } = tree;
    tree = branches[Math.floor(timeline / stride)] ?? NO_TICKS;
    timeline %= stride;
  }
  return timeline < tree.ticks.length ? tree.ticks[timeline]! : 0;
}

export function withTick(tree: TickTree, timeline: number, tick: number): TickTree {
  let { stride } = tree;
  while (timeline >= stride * FAN_OUT) stride *= FAN_OUT;
  if (stride === 1) {
    const ticks = tree.ticks.slice();
    while (ticks.length < timeline) ticks.push(0);
    ticks[timeline] = tick;
    return leaf(ticks);
  }
  const branches = tree === NO_TICKS ? [] : heightened(tree, stride).branches.slice();
  const index = Math.floor(timeline / stride);
  while (branches.length <= index) branches.push(NO_TICKS);
  branches[index] = withTick(branches[index]!, timeline % stride, tick);
  return fork(stride, branches);
}

/** Whether no tick of `b` is above that of `a`. */
export function includes(a: TickTree, b: TickTree): boolean {
  if (a === b || b === NO_TICKS) return true;
  if (a === NO_TICKS) return false;
  if (a.stride !== b.stride) return includes(heightened(a, b.stride), heightened(b, a.stride));
  const { ticks, branches } = b;
  if (ticks.length > a.ticks.length || branches.length > a.branches.length) return false;
  for (let index = 0; index < ticks.length; index++) if (ticks[index]! > a.ticks[index]!) return false;
  for (let index = 0; index < branches.length; index++) {
    const own = a.branches[index]!;
    if (own !== branches[index] && !branchIncludes(own, branches[index]!)) return false;
  }
  return true;
}

/** The higher tick of each timeline. It is one of the two wherever that will do. */
export function union(a: TickTree, b: TickTree): TickTree {
  if (includes(a, b)) return a;
  if (includes(b, a)) return b;
  if (a.stride !== b.stride) return union(heightened(a, b.stride), heightened(b, a.stride));
  if (a.stride === 1) {
    const [long, short] = a.ticks.length > b.ticks.length ? [a.ticks, b.ticks] : [b.ticks, a.ticks];
    return leaf(long.map((tick, index) => (index < short.length ? Math.max(tick, short[index]!) : tick)));
  }
  const [long, short] = a.branches.length > b.branches.length ? [a.branches, b.branches] : [b.branches, a.branches];
  const joined = (branch: TickTree, other = NO_TICKS) =>
    branch === other || other === NO_TICKS ? branch : branchUnion(branch, other);
  return fork(
    a.stride,
    long.map((branch, index) => joined(branch, short[index])),
  );
}

/** The first timeline on which both have the same tick, other than 0. Otherwise -1. */
export function firstAgreement(a: TickTree, b: TickTree): number {
  if (a === NO_TICKS || b === NO_TICKS) return -1;
  if (a.stride !== b.stride) return firstAgreement(heightened(a, b.stride), heightened(b, a.stride));
  if (a.stride === 1) return a.ticks.findIndex((tick, index) => tick > 0 && tick === b.ticks[index]);
  for (let index = 0; index < a.branches.length && index < b.branches.length; index++) {
    const within = branchAgreement(a.branches[index]!, b.branches[index]!);
    if (within >= 0) return index * a.stride + within;
  }
  return -1;
}

const branchIncludes = remembered(includes);
const branchUnion = remembered(union);
const branchAgreement = remembered(firstAgreement);
