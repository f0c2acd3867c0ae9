// Merges the stacks that hold memory into a tree: a branch for each figure that they count in, then the outermost frame.
import type { Holding, StackFrame, StackUsage } from '../../db/queries/trace-source.ts';
import { foldFrames } from '../ui/fold-frames.ts';
import { frameName, fullLocation } from '../ui/format.ts';
import { HOLDING_ORDER, HOLDINGS } from './holdings.ts';

export interface FlameNode {
  /** Names the node in this tree, and in the tree of any other instant or rank. */
  key: string;
  name: string;
  frame: StackFrame | null;
  /** For a source that names its blocks, the start of the names beneath this node. */
  label?: string;
  /** Set on the top of a branch. */
  held?: Holding;
  bytes: number;
  blocks: number;
  usage: StackUsage[];
  parent: FlameNode | null;
  /** Largest first. */
  children: FlameNode[];
  /** The root, which is not drawn, has -1. */
  depth: number;
  /** Bytes to its left. */
  start: number;
}

type Step = Pick<FlameNode, 'key' | 'name' | 'frame' | 'label' | 'held'>;

export const NO_STACK_NAME = 'No stack recorded';

function stepsOf({ stack, label, held }: StackUsage, foldLibraries: boolean): Step[] {
  const frames = foldLibraries ? foldFrames(stack).flatMap((run) => (run.folded ? [] : run.frames)) : stack;
  const steps: Step[] = frames
    .toReversed()
    .map((frame) => ({ key: `${frame.function} ${fullLocation(frame)}`, name: frameName(frame), frame }));
  // TensorFlow and XLA name a tensor by the path of its scopes.
  const scopes = label?.split('/') ?? [];
  scopes.forEach((name, index) => {
    if (name) steps.push({ key: name, name, frame: null, label: scopes.slice(0, index + 1).join('/') });
  });
  if (steps.length === 0) steps.push({ key: NO_STACK_NAME, name: NO_STACK_NAME, frame: null });
  return [{ key: held, name: HOLDINGS[held].name, frame: null, held }, ...steps];
}

export const isFlameKey = (key: string): boolean => key.startsWith('\n');

/** Whether some blocks are part of the node with this key. */
export function liesUnder(key: string, entry: StackUsage, foldLibraries: boolean): boolean {
  const path = stepsOf(entry, foldLibraries).map((step) => step.key);
  return `\n${path.join('\n')}\n`.startsWith(`${key}\n`);
}

/** Gives every node, each before its children, so the root comes first. */
export function buildFlameTree(usage: StackUsage[], foldLibraries: boolean): FlameNode[] {
  const create = (step: Step, parent: FlameNode | null): FlameNode => ({
    ...step,
    key: parent ? `${parent.key}\n${step.key}` : '',
    bytes: 0,
    blocks: 0,
    usage: [],
    parent,
    children: [],
    depth: parent ? parent.depth + 1 : -1,
    start: 0,
  });
  const root = create({ key: '', name: '', frame: null }, null);
  const childrenOf = new Map<FlameNode, Map<string, FlameNode>>();
  for (const entry of usage) {
    const path = [root];
    for (const step of stepsOf(entry, foldLibraries)) {
      const parent = path.at(-1)!;
      const known = childrenOf.get(parent) ?? new Map<string, FlameNode>();
      childrenOf.set(parent, known);
      if (!known.has(step.key)) known.set(step.key, create(step, parent));
      path.push(known.get(step.key)!);
    }
    for (const node of path) {
      node.bytes += entry.bytes;
      node.blocks += entry.blocks;
      node.usage.push(entry);
    }
  }

  const rank = ({ held, bytes }: FlameNode) => (held ? HOLDING_ORDER.indexOf(held) : -bytes);
  const nodes = [root];
  for (const node of nodes) {
    node.children = [...(childrenOf.get(node)?.values() ?? [])].sort((a, b) => rank(a) - rank(b));
    let start = node.start;
    for (const child of node.children) {
      child.start = start;
      start += child.bytes;
      nodes.push(child);
    }
  }
  return nodes;
}

/** A node's place as shares of the width, when `focus` fills it; null when it is out of sight. */
export function placeNode(node: FlameNode, focus: FlameNode): { left: number; width: number } | null {
  const from = Math.max(node.start, focus.start);
  const to = Math.min(node.start + node.bytes, focus.start + focus.bytes);
  return to > from ? { left: (from - focus.start) / focus.bytes, width: (to - from) / focus.bytes } : null;
}

/** Where an arrow key leads. */
export function neighbour(node: FlameNode, key: string): FlameNode | undefined {
  const siblings = node.parent?.children ?? [];
  const index = siblings.indexOf(node);
  return {
    ArrowUp: node.parent ?? undefined,
    ArrowDown: node.children[0],
    ArrowLeft: siblings[index - 1],
    ArrowRight: siblings[index + 1],
  }[key];
}
