import type {
  Access,
  GraphExecEvent,
  GraphLaunchEvent,
  GraphNodeAction,
  GraphNodeEvent,
  GraphStepEvent,
  Time,
  Work,
} from '../events.ts';
import type { Checker, Execution } from '../hazards/checker.ts';
import type { Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import { type Clock, join } from '../ordering/clock.ts';
import type { Cursor, Ordering } from '../ordering/ordering.ts';
import type { BlockAccess } from '../records.ts';
import type { DriverMemory } from './driver-memory.ts';

/** A captured pointer and the block that it meant. Null stands for memory that the graph allocates as it runs. */
interface Binding {
  access: Access;
  tenant: Tenant | null;
}

interface Node {
  action: GraphNodeAction;
  time: Time;
  bindings: Binding[];
}

interface Executable {
  steps: { node: Node | undefined; after: number[] }[];
  /** Launches of one executable never overlap. */
  lastLaunch: Clock;
}

interface Launch {
  event: GraphLaunchEvent;
  time: Time;
  touched: Map<number, BlockAccess>;
}

export interface GraphParts {
  lifetimes: Lifetimes;
  ordering: Ordering;
  checker: Checker;
  memory: DriverMemory;
}

/** Keeps what each graph captured, and replays its nodes in their own order at every launch. */
export class Graphs {
  readonly #parts: GraphParts;
  readonly #nodes = new Map<number, Node>();
  readonly #executables = new Map<number, Executable>();
  readonly #allocatedByNodes = new RangeMap<Range>();

  constructor(parts: GraphParts) {
    this.#parts = parts;
  }

  describeNode({ node, action }: GraphNodeEvent, time: Time): void {
    if (action.does === 'alloc') {
      this.#allocatedByNodes.overwrite({ start: action.address, end: action.address + BigInt(action.size || 1) });
    }
    const operands = action.does === 'work' ? this.#parts.checker.operands(action) : [];
    const bindings = operands.flatMap((access) => this.#bind(access));
    this.#nodes.set(node, { action, time, bindings });
  }

  instantiate({ exec, steps }: GraphExecEvent): void {
    this.#executables.set(exec, {
      steps: steps.map(({ node, after }) => ({ node: this.#node(node), after })),
      lastLaunch: this.#executables.get(exec)?.lastLaunch ?? [],
    });
  }

  replaceStep({ exec, step, node }: GraphStepEvent): void {
    const replaced = this.#executables.get(exec)?.steps[step];
    if (replaced !== undefined) replaced.node = this.#node(node);
  }

  destroyNode(node: number): void {
    this.#nodes.delete(node);
  }

  destroyExecutable(exec: number): void {
    this.#executables.delete(exec);
  }

  /** Returns the blocks that it touched, or null for a graph that the trace does not describe. */
  launch(event: GraphLaunchEvent, time: Time): BlockAccess[] | null {
    const executable = this.#executables.get(event.exec);
    const stream = this.#parts.ordering.enqueue(event.stream);
    if (executable === undefined) return null;
    join(stream.clock, executable.lastLaunch);
    const launch: Launch = { event, time, touched: new Map() };
    const cursors: Cursor[] = [];
    for (const { node, after } of executable.steps) {
      const cursor = { clock: [...stream.clock], timeline: stream.timeline };
      for (const index of after) join(cursor.clock, cursors[index]?.clock ?? []);
      if (node !== undefined) this.#run(node, cursor, launch);
      cursors.push(cursor);
    }
    for (const { clock } of cursors) join(stream.clock, clock);
    executable.lastLaunch = [...stream.clock];
    return [...launch.touched.values()];
  }

  #node(id: number | null): Node | undefined {
    return id === null ? undefined : this.#nodes.get(id);
  }

  #bind(access: Access): Binding[] {
    if (access.size === 0) return [];
    const tenant = this.#parts.checker.resolve(access);
    const ownedElsewhere = tenant?.block.freeTime === null && tenant.block.registration !== 'graph-private';
    if (!ownedElsewhere && this.#allocatedByNodes.containing(access.address)) return [{ access, tenant: null }];
    return tenant === undefined ? [] : [{ access, tenant }];
  }

  #run(node: Node, cursor: Cursor, launch: Launch): void {
    const { ordering, memory } = this.#parts;
    const { action } = node;
    const { time } = launch;
    const { stream } = launch.event;
    switch (action.does) {
      case 'work':
        return this.#runWork(node, action, cursor, launch);
      case 'alloc': {
        const device = { registration: 'graph-private', call: 'graph allocation node' } as const;
        return memory.acquire({ ...action, ...device, type: 'acquire', time, stream }, time, cursor);
      }
      case 'free': {
        const call = { method: 'free-async', call: 'graph free node', error: null, size: null, context: 0 } as const;
        return memory.release({ ...action, ...call, type: 'release', time, stream }, time, cursor);
      }
      case 'record':
        return ordering.record(action.event, { clock: [...cursor.clock], stream, time });
      case 'wait':
        return join(cursor.clock, ordering.recorded(action.event)?.clock ?? []);
    }
  }

  #runWork(node: Node, work: Work, cursor: Cursor, { event, time, touched }: Launch): void {
    const { ordering, checker, lifetimes } = this.#parts;
    const { name, operator, forwardStack } = work;
    const captured = { stack: work.stack, time: node.time };
    const call = { name, operator, forwardStack, captured, stream: event.stream, time, stack: event.stack };
    const execution: Execution = { call, stamp: ordering.advance(cursor), clock: cursor.clock };
    for (const { access, tenant: bound } of node.bindings) {
      // Virtual memory may be unmapped and mapped again under a graph, on purpose.
      const movable = bound === null || (bound.block.pool === null && bound.block.registration === 'virtual');
      const tenant = movable ? checker.resolve(access) : bound;
      if (tenant === undefined) continue;
      if (tenant.block.freeTime === null) {
        const visited = checker.visit(execution, tenant, access);
        const before = touched.get(visited.block);
        touched.set(visited.block, before ? merge(before, visited) : visited);
      } else if (!checker.inGraphPool(tenant) || !lifetimes.space().reservations.containing(access.address)) {
        checker.replayedFreed({ former: tenant, access, call, siblings: work.accesses });
      }
    }
  }
}

function merge(first: BlockAccess, second: BlockAccess): BlockAccess {
  const sameBytes = first.offset === second.offset && first.size === second.size;
  const unknown = first.mode === 'unknown' || second.mode === 'unknown';
  return {
    block: first.block,
    offset: sameBytes ? first.offset : null,
    size: sameBytes ? first.size : null,
    mode: first.mode === second.mode ? first.mode : unknown ? 'unknown' : 'read-write',
    evidence: first.evidence === 'struct-word' ? second.evidence : first.evidence,
  };
}
