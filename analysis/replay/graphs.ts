import type {
  Footprint,
  GraphExecEvent,
  GraphLaunchEvent,
  GraphNodeAction,
  GraphNodeEvent,
  GraphStepEvent,
  Time,
  Work,
} from '../events.ts';
import type { Notes } from '../evidence/notes.ts';
import type { AdmittedAccess, Target } from '../evidence/weight.ts';
import type { Checker } from '../hazards/checker.ts';
import type { Execution } from '../hazards/rule.ts';
import type { Tenant } from '../memory/address-space.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import { Clock, join } from '../ordering/clock.ts';
import type { Cursor, Ordering } from '../ordering/ordering.ts';
import type { BlockAccess } from '../records.ts';
import type { JournalWriter } from '../run/journal-writer.ts';
import type { DriverMemory } from './driver-memory.ts';
import { blockAccessOf, oncePerBlock } from './block-accesses.ts';

const UNKNOWN_GRAPH = 'A graph was launched that was built before the recording began, so its work was not checked.';
const HOST_NODES = 'A graph has host nodes, whose signals are unseen; its launches were taken as awaited.';

const GRAPH_FREE = { type: 'release', method: 'free-async', error: null, size: null, context: 0 } as const;

/** A captured pointer and the block that it meant. Null stands for memory that the graph allocates as it runs. */
interface Binding {
  pointer: AdmittedAccess;
  tenant: Tenant | null;
}

interface Node {
  action: GraphNodeAction;
  time: Time;
  bindings: Binding[];
}

interface Executable extends Required<Pick<GraphExecEvent, 'rebindsAtLaunch' | 'runsOnHost' | 'freesAtLaunch'>> {
  steps: { node: Node | undefined; after: number[]; startsEarly?: boolean }[];
  /** Launches of one executable never overlap. */
  lastLaunch: Clock;
}

interface Launch {
  event: GraphLaunchEvent;
  time: Time;
  accessed: BlockAccess[];
}

export interface GraphParts {
  lifetimes: Lifetimes;
  ordering: Ordering;
  checker: Checker;
  memory: DriverMemory;
  notes: Notes;
  journal: JournalWriter;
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
    const described: Node = { action, time, bindings: [] };
    described.bindings = this.#bind(described);
    this.#nodes.set(node, described);
  }

  instantiate({
    exec,
    steps,
    rebindsAtLaunch = false,
    runsOnHost = false,
    freesAtLaunch = false,
  }: GraphExecEvent): void {
    this.#executables.set(exec, {
      steps: steps.map((step) => ({ ...step, node: this.#node(step.node) })),
      rebindsAtLaunch,
      runsOnHost,
      freesAtLaunch,
      lastLaunch: this.#executables.get(exec)?.lastLaunch ?? new Clock(),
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

  /** Returns the blocks that it accessed. */
  launch(event: GraphLaunchEvent, time: Time): BlockAccess[] {
    const { ordering, notes } = this.#parts;
    const executable = this.#executables.get(event.exec);
    const stream = ordering.enqueue(event.stream);
    if (executable === undefined) {
      notes.notChecked('graph-contents', UNKNOWN_GRAPH, event.stack);
      return [];
    }
    join(stream.clock, executable.lastLaunch);
    const launch: Launch = { event, time, accessed: [] };
    if (executable.freesAtLaunch) this.#freeWhatIsLeft(executable, stream, launch);
    const footprints = new Map(event.footprints?.map((footprint) => [footprint.step, footprint]));
    const cursors: Cursor[] = [];
    for (const { node, after, startsEarly } of executable.steps) {
      const cursor = { clock: stream.clock.copy(), timeline: stream.timeline };
      for (const index of after) join(cursor.clock, cursors[index]?.clock);
      if (startsEarly && node?.action.does === 'work') node.action.startsEarly = true;
      if (node !== undefined && executable.rebindsAtLaunch) node.bindings = this.#bind(node);
      if (node !== undefined) this.#run(node, cursor, launch, footprints.get(cursors.length));
      cursors.push(cursor);
    }
    for (const { clock } of cursors) join(stream.clock, clock);
    executable.lastLaunch = stream.clock.copy();
    if (executable.runsOnHost) {
      notes.notChecked('outside-signal', HOST_NODES, event.stack);
      ordering.hostWait(stream.clock);
    }
    return oncePerBlock(launch.accessed);
  }

  #freeWhatIsLeft({ steps }: Executable, cursor: Cursor, { event: { stream, stack }, time }: Launch): void {
    const { lifetimes, memory } = this.#parts;
    for (const { node } of steps) {
      if (node?.action.does !== 'alloc') continue;
      const { address } = node.action;
      if (lifetimes.acquisitions.startingAt(address)?.event.registration !== 'graph-private') continue;
      memory.release({ ...GRAPH_FREE, call: 'graph launch', address, time, stream, stack }, time, cursor);
    }
  }

  #node(id: number | null): Node | undefined {
    return id === null ? undefined : this.#nodes.get(id);
  }

  #bind({ action, time }: Node): Binding[] {
    if (action.does !== 'work') return [];
    const { checker, lifetimes } = this.#parts;
    const call = { ...action, stream: null, time };
    return checker.pointers.admit(action, call).flatMap((pointer): Binding[] => {
      const block = lifetimes.tenantAt(pointer.address)?.block;
      const ownedElsewhere = block?.freeTime === null && block.registration !== 'graph-private';
      if (!ownedElsewhere && this.#allocatedByNodes.containing(pointer.address)) return [{ pointer, tenant: null }];
      const tenant = checker.pointers.blockOf(pointer, call);
      return tenant === undefined ? [] : [{ pointer, tenant }];
    });
  }

  #run(node: Node, cursor: Cursor, launch: Launch, footprint?: Footprint): void {
    const { ordering, memory, journal } = this.#parts;
    const { action } = node;
    const { time } = launch;
    const { stream } = launch.event;
    switch (action.does) {
      case 'work':
        return this.#runWork(node, action, cursor, launch, footprint);
      case 'alloc': {
        const device = { registration: 'graph-private', call: 'graph allocation node' } as const;
        return memory.acquire({ ...action, ...device, type: 'acquire', time, stream }, time, cursor);
      }
      case 'free':
        return memory.release({ ...action, ...GRAPH_FREE, call: 'graph free node', time, stream }, time, cursor);
      case 'record':
        journal.record(action.event, cursor.clock);
        return ordering.record(action.event, { clock: cursor.clock.copy(), stream, time });
      case 'wait':
        join(cursor.clock, ordering.recorded(action.event)?.clock);
        return journal.wait(action.event, cursor);
    }
  }

  #runWork(node: Node, work: Work, cursor: Cursor, { event, time, accessed }: Launch, footprint?: Footprint): void {
    const { ordering, checker } = this.#parts;
    const { kind, name, operator, forwardStack } = work;
    const captured = { stack: work.stack, time: node.time };
    const { stream, stack } = event;
    const call = { kind, name, operator, forwardStack, captured, stream, time, stack, watched: footprint?.complete };
    const targets: Target[] = [];
    for (const { pointer, tenant: bound } of node.bindings) {
      // Virtual memory may be unmapped and mapped again under a graph, on purpose.
      const movable = bound === null || (bound.block.pool === null && bound.block.registration === 'virtual');
      const tenant = movable ? checker.pointers.blockOf(pointer, call) : bound;
      if (tenant !== undefined) targets.push({ pointer, tenant });
    }
    const execution: Execution = { call, stamp: ordering.advance(cursor), clock: cursor.clock, accesses: [] };
    checker.checkTargets(execution, work, targets, footprint);
    for (const live of execution.accesses) accessed.push(blockAccessOf(live));
  }
}
