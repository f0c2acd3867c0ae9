import type { Operation } from '../../analysis/records.ts';
import { globalId } from '../ids.ts';
import { packAccesses } from '../packed-accesses.ts';
import { MARK } from '../tiles/layout.ts';
import { Interner } from './interner.ts';
import type { Lanes, LaneState } from './lanes.ts';
import type { ProcessScope } from './scope.ts';
import type { TableWriter } from './tables.ts';

/** A call is all that an operation shares with those from the same line on other steps. */
const sameCall = (a: Operation, b: Operation) =>
  a.stack === b.stack &&
  a.forwardStack === b.forwardStack &&
  a.stream === b.stream &&
  a.name === b.name &&
  a.operator === b.operator &&
  a.kind === b.kind;

export class OperationWriter {
  private readonly scope: ProcessScope;
  private readonly lanes: Lanes;
  private readonly rows: TableWriter;
  private readonly calls = new Interner<Operation>(sameCall, (id, operation) => this.addCall(id, operation));
  private readonly laneOfCall: (LaneState | null)[] = [null];

  constructor(scope: ProcessScope, lanes: Lanes) {
    this.scope = scope;
    this.lanes = lanes;
    this.rows = scope.tables.get('_operation');
  }

  add(operation: Operation): void {
    const { tables, process, declared, tracks, findingsOnly } = this.scope;
    const { id, time, kind, name, stream, waitsFor } = operation;
    const stacks = Math.imul(operation.stack, 40503) + operation.forwardStack;
    const key =
      (Math.imul(stacks + (stream ?? 0) * 977, 8191) + name.length * 128 + (operation.operator?.length ?? 0)) >> 1;
    const call = this.calls.idOf(key, operation);
    const lane = this.laneOfCall[call]!;
    lane.operations++;
    const isWait = waitsFor !== null || kind === 'event-wait' || kind === 'host-sync';
    if (findingsOnly && !isWait) return;
    this.rows.add(globalId(process, id), time, call, packAccesses(operation.accesses));

    const waitStream = waitsFor && declared.stream(waitsFor.stream);
    if (isWait) {
      tables
        .get('_wait')
        .add(globalId(process, id), time, declared.stream(stream), waitStream, waitsFor && waitsFor.time);
    }

    if (findingsOnly) return;
    const track = (lane.marks ??= tracks.create('operations', lane.id));
    const at = track.append();
    const { data } = track.leaf;
    data[at + MARK.time] = time;
    data[at + MARK.id] = id;
    data[at + MARK.call] = call;
    data[at + MARK.count] = 1;
    data[at + MARK.waitStream] = waitStream ?? 0;
    data[at + MARK.waitTime] = waitsFor?.time ?? 0;
  }

  private addCall(id: number, { kind, stream, name, operator, stack, forwardStack }: Operation): void {
    const { tables, process, declared } = this.scope;
    this.laneOfCall[id] = this.lanes.of(declared.deviceOfStream(stream), stream);
    const stacks = [declared.stack(stack), declared.stack(forwardStack)];
    tables.get('_call').add(globalId(process, id), kind, declared.stream(stream), name, operator, ...stacks);
  }
}
