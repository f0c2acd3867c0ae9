// Random programs of several processes, against an explicit graph of what follows what.
import { expect, it } from 'vitest';
import { RunScenario } from './run-scenario.ts';
import { BASE, ELSEWHERE, MAIN, read, SIDE, write } from './scenario.ts';

type Node = { after: Node[] };

function reaches(node: Node, earlier: Node, seen = new Set<Node>()): boolean {
  if (seen.has(node)) return false;
  seen.add(node);
  return node === earlier || node.after.some((each) => reaches(each, earlier, seen));
}

function play(seed: number, withCollectives: boolean) {
  const pick = (count: number) => ((seed = (Math.imul(seed, 1103515245) + 12345) | 0) >>> 16) % count;
  const run = new RunScenario(withCollectives ? 2 : 3);
  const states = run.processes.map((process, index) => {
    if (index === 0) {
      process.alloc(BASE, 4096);
      process.exports();
    } else process.imports();
    for (const event of [1, 2]) process.sharesEvent(index === 0 ? 'export' : 'import', event);
    return { process, index, ends: new Map<number, Node>(), collectives: 0, published: [] as Node[] };
  });
  let host: Node = { after: [] };
  const events = new Map<number, Node>();
  const barriers: Node[] = [];
  const accesses = [];

  for (let step = 0; step < 50; step++) {
    const state = states[pick(states.length)]!;
    const { process, index, ends, published } = state;
    const [stream, other] = pick(2) ? [MAIN, SIDE] : [SIDE, MAIN];
    const queue = (on: number, ...more: (Node | undefined)[]): Node => {
      const node = { after: [host, ends.get(on), ...more].filter((each) => each !== undefined) };
      return ends.set(on, node).get(on)!;
    };
    const event = 1 + pick(2);
    const choice = pick(12);
    if (choice < 4) {
      const [from, size, writes] = [pick(15) * 256, 256 + pick(2) * 256, pick(3) === 0];
      const line = process.work(stream, [(writes ? write : read)((index ? ELSEWHERE : BASE) + BigInt(from), size)]);
      accesses.push({ node: queue(stream), index, from, to: from + size, writes, line });
    } else if (choice < 5) {
      process.waitFor(stream, other);
      queue(stream, queue(other));
    } else if (choice < 7) {
      // It would not return before every rank has come to the same collective.
      if (states.some(({ collectives }) => collectives < state.collectives)) continue;
      process.sync({ stream });
      host = { after: [queue(stream)] };
    } else if (withCollectives) {
      process.collective();
      const barrier = (barriers[state.collectives++] ??= { after: [] });
      barrier.after.push(queue(MAIN));
      queue(MAIN, barrier);
    } else if (choice < 9) {
      process.record(event, stream);
      published.push(events.set(event, queue(stream)).get(event)!);
    } else if (choice < 11) {
      // Such a wait is taken to follow all of its own process's work too.
      process.wait(event, stream);
      queue(stream, events.get(event), ends.get(other));
    } else if (index > 0) {
      process.sync({ event });
      host = { after: [host, ...published, ...(events.has(event) ? [events.get(event)!] : [])] };
    }
  }
  for (const state of states) {
    for (; state.collectives < barriers.length; state.collectives++) {
      state.process.collective();
      barriers[state.collectives]!.after.push(host, ...(state.ends.has(MAIN) ? [state.ends.get(MAIN)!] : []));
    }
  }

  const races = accesses.flatMap((later, at) =>
    accesses
      .slice(0, at)
      .filter((each) => each.index !== later.index && (each.writes || later.writes))
      .filter(({ from, to }) => from < later.to && later.from < to)
      .filter(({ node }) => !reaches(later.node, node) && !reaches(node, later.node))
      .map(({ line }) => [line, later.line]),
  );
  return { races, found: run.compare() };
}

it.each([false, true])('finds the races of the reference, and no others (collectives: %s)', (withCollectives) => {
  let racy = 0;
  for (let seed = 1; seed <= 120; seed++) {
    const { races, found } = play(seed * 7919, withCollectives);
    expect(races, `seed ${seed}`).toEqual(expect.arrayContaining(found.races));
    const occurrences = found.findings.reduce((sum, { count }) => sum + count, 0);
    expect(occurrences, `seed ${seed}`).toBeGreaterThanOrEqual(new Set(races.map(([, later]) => later)).size);
    expect(found.questions, `seed ${seed}`).toEqual([]);
    racy += Number(races.length > 0);
  }
  expect([racy > 20, racy < 120]).toEqual([true, true]);
});
