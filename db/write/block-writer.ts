import type { Block } from '../../analysis/records.ts';
import { formatAddress } from '../../analysis/units.ts';
import { globalId } from '../ids.ts';
import { addAccess, packAccessList, type AccessList } from '../packed-accesses.ts';
import { Interner } from './interner.ts';
import type { Lanes, LaneState } from './lanes.ts';
import { Positions } from './positions.ts';
import type { ProcessScope } from './scope.ts';
import type { TableWriter } from './tables.ts';

/** Those before `high_address` and `touches`. */
const PLAIN_COLUMNS = 8;

/** A class is all that a block shares with those from the same line on other steps. */
const sameClass = (a: Block, b: Block) =>
  a.allocStack === b.allocStack &&
  a.freeStack === b.freeStack &&
  a.device === b.device &&
  a.stream === b.stream &&
  a.pool === b.pool &&
  a.registration === b.registration &&
  a.label === b.label &&
  a.preexisting === b.preexisting &&
  a.deferred === b.deferred &&
  a.heldFor?.stream === b.heldFor?.stream &&
  a.heldFor?.stack === b.heldFor?.stack;

export class BlockWriter {
  private readonly scope: ProcessScope;
  private readonly lanes: Lanes;
  private readonly rows: TableWriter;
  private readonly plainRows: TableWriter;
  private readonly classes = new Interner<Block>(sameClass, (id, block) => this.addClass(id, block));
  private readonly laneOfClass: (LaneState | null)[] = [null];
  /** Of the blocks not yet written, and of those accessed since. */
  private readonly accessLists = new Map<number, AccessList>();

  constructor(scope: ProcessScope, lanes: Lanes) {
    this.scope = scope;
    this.lanes = lanes;
    this.rows = scope.tables.get('_block');
    this.plainRows = scope.tables.get('_block', PLAIN_COLUMNS);
  }

  accessed(block: number, operation: number): void {
    const list = this.accessLists.get(block);
    if (list) addAccess(list, operation);
    else this.accessLists.set(block, [1, operation]);
  }

  add(block: Block): void {
    const list = this.accessLists.size === 0 ? undefined : this.accessLists.get(block.id);
    if (list) this.accessLists.delete(block.id);
    this.write(block, packAccessList(list));
  }

  /** Shows a block of a running recording as it stands. */
  addLive(block: Block): void {
    this.write(block, null);
  }

  /** Stores the accesses that no block's row holds: those after its end, and those of live blocks so far. */
  saveLateAccesses(): void {
    const { tables, process } = this.scope;
    for (const [id, list] of this.accessLists)
      tables.get('_late_touches').add(globalId(process, id), packAccessList(list));
  }

  private write(block: Block, list: string | null): void {
    const { positions, process } = this.scope;
    const { id, address, size, requestedSize, allocTime, freeTime, reusableTime } = block;
    const key = block.label ?? (Math.imul(block.allocStack, 40503) + block.freeStack + (block.stream ?? 0) * 977) >> 1;
    const blockClass = this.classes.idOf(key, block);
    const position = address === null ? positions.withoutAddress(size) : positions.of(address);
    const rowId = globalId(process, id);
    const highAddress = Positions.isHigh(position) ? formatAddress(address!) : null;
    if (highAddress === null && list === null) {
      this.plainRows.add(rowId, blockClass, position, size, requestedSize, allocTime, freeTime, reusableTime);
    } else {
      this.rows.add(
        rowId,
        blockClass,
        position,
        size,
        requestedSize,
        allocTime,
        freeTime,
        reusableTime,
        highAddress,
        list,
      );
    }
    const lane = this.laneOfClass[blockClass]!;
    if (reusableTime === null) lane.liveBlocks++;
    else lane.endedBlocks++;
    lane.extents.add(position, position + size);
    if (this.scope.findingsOnly) return;
    lane.spans.add(id, blockClass, position, size, allocTime, freeTime ?? Infinity, reusableTime ?? Infinity);
  }

  private addClass(id: number, block: Block): void {
    const { tables, process, declared } = this.scope;
    const lane = this.lanes.of(block.device, block.stream);
    this.laneOfClass[id] = lane;
    tables
      .get('_block_class')
      .add(
        globalId(process, id),
        lane.id,
        declared.pool(block.pool),
        block.registration,
        block.label,
        Number(block.preexisting),
        Number(block.deferred),
        declared.stack(block.allocStack),
        declared.stack(block.freeStack),
        block.heldFor && declared.stream(block.heldFor.stream),
        block.heldFor && declared.stack(block.heldFor.stack),
      );
  }
}
