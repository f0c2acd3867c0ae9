import { describe, expect, it } from 'vitest';
import { buildFlameTree, neighbour, placeNode } from '../../renderer/memory/flame-tree.ts';
import { mapSegment, SEGMENT_ORDERS } from '../../renderer/memory/segments.ts';
import { scopeOf, topLines } from '../../renderer/memory/top-lines.ts';
import { frame } from './builders.ts';

const [main, step, load] = ['main', 'step', 'load'].map((name) => frame(name));
const linear = frame('linear', { library: true });
const usage = (stackId, stack, bytes, label = null) => ({
  stackId,
  stack,
  bytes,
  label,
  held: 'allocated',
  blocks: 1,
  site: stack.find(({ library }) => !library) ?? null,
});
const HELD = [
  usage(1, [load, main], 10),
  usage(2, [linear, step, main], 50),
  usage(3, [step, main], 30),
  usage(0, [], 10),
];
const outline = (nodes) =>
  nodes.slice(1).map(({ name, depth, start, bytes }) => `${depth} ${name.split(' ')[0]} ${start}+${bytes}`);

describe('the flame tree', () => {
  it('merges stacks from the outermost frame, largest first', () => {
    expect(outline(buildFlameTree(HELD, false))).toEqual([
      '0 Allocated 0+100',
      '1 main 0+90',
      '1 No 90+10',
      '2 step 0+80',
      '2 load 80+10',
      '3 linear 0+50',
    ]);
  });

  it('folds library frames into their caller, unless a stack has no others', () => {
    const nodes = buildFlameTree(HELD, true);
    expect(nodes.at(-1).depth).toBe(2);
    expect(nodes.find(({ frame }) => frame === step).usage.map(({ stackId }) => stackId)).toEqual([2, 3]);
    expect(outline(buildFlameTree([usage(1, [linear], 5)], true))).toEqual(['0 Allocated 0+5', '1 linear 0+5']);
  });

  it('nests named tensors by scope', () => {
    const nodes = buildFlameTree([usage(0, [], 2, 'net/a'), usage(0, [], 1, 'net/b')], true);
    expect(nodes.map(({ label }) => label)).toEqual([undefined, undefined, 'net', 'net/a', 'net/b']);
  });

  it('stretches the focus and its callers over the width, and hides the rest', () => {
    const [root, , , , stepNode, loadNode, linearNode] = buildFlameTree(HELD, false);
    expect([root, linearNode, loadNode].map((node) => placeNode(node, stepNode))).toEqual([
      { left: 0, width: 1 },
      { left: 0, width: 50 / 80 },
      null,
    ]);
    expect(neighbour(stepNode, 'ArrowRight')).toBe(loadNode);
    expect(neighbour(stepNode, 'ArrowLeft')).toBeUndefined();
  });
});

it('sums the largest holders by line, whoever called it', () => {
  expect(topLines(HELD)[0]).toMatchObject({ frame: step, bytes: 80, blocks: 2, stacks: [2, 3] });
});

describe('the address map', () => {
  it('finds the holes before, between and after blocks', () => {
    const blocks = [
      { offset: 10, size: 20 },
      { offset: 30, size: 5 },
      { offset: 70, size: 10 },
    ];
    const { pieces, freeBytes, largestHole } = mapSegment({ size: 100, blocks });
    expect(pieces.filter(({ block }) => !block)).toEqual([
      { offset: 0, size: 10 },
      { offset: 35, size: 35 },
      { offset: 80, size: 20 },
    ]);
    expect([freeBytes, largestHole]).toEqual([65, 35]);
  });

  it('orders addresses near 2^64 exactly', () => {
    const [low, high] = [{ address: '0xfffffffffffffe00' }, { address: '0xffffffffffffff00' }];
    expect([high, low].sort(SEGMENT_ORDERS.address.compare)).toEqual([low, high]);
  });
});

it('shows enough scopes to tell tensors of one name apart', () => {
  const labels = [
    'net/layer_1/attention/norm/drop/Cast',
    'net/layer_2/attention/norm/drop/Cast',
    'net/a/b/c/d/Cast',
    'Add',
  ];
  expect(labels.map((label) => scopeOf(label, labels))).toEqual([
    'layer_1/attention/norm/drop',
    'layer_2/attention/norm/drop',
    'b/c/d',
    '',
  ]);
});
