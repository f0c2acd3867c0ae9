// A history is a ring buffer with no mark of overflow, so what preceded it is worked out backwards from the end.
import { HOST, NO_STACK } from '../../../analysis/events.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { InputError } from '../../input-error.ts';
import { isSize } from '../syntax/numbers.ts';
import {
  ACTIONS,
  ALLOC,
  ANNOTATE,
  type EntryTable,
  FREE_COMPLETED,
  FREE_REQUESTED,
  OOM,
  SEGMENT_MAP,
  SEGMENT_UNMAP,
} from './entry-table.ts';
import { type Block, DEFAULT_POOL, type DeviceSnapshot, type Segment } from './layout.ts';
import { SegmentMap } from './segment-map.ts';

export interface StartingState {
  segments: Segment[];
  blocks: Block[];
  /** The pool that each traced segment turned out to belong to, by row. */
  segmentPools: Map<number, string>;
  /** Whether the sizes that look like requests are rounded ones. */
  sizesAreRounded: boolean;
  /** Action kinds that the recording evidently left out, as `skip_actions` does. */
  skipped: { allocs: boolean; freeRequests: boolean; freeCompletions: boolean; segments: boolean };
}

interface Survey {
  /** How often each action occurs. */
  counts: number[];
  segmentRows: number[];
  /** The first entry at each address id. */
  firstRows: Map<number, number>;
  /** 1 at each address id where something was allocated. */
  allocated: Uint8Array;
}

export function segmentOf(entries: EntryTable, row: number): Segment {
  const action = entries.action(row);
  const { stream, pool } = entries.context(row);
  return {
    address: entries.addressOf(entries.addressId(row)),
    size: entries.size(row),
    stream,
    pool: pool ?? DEFAULT_POOL,
    expandable: action === SEGMENT_MAP || action === SEGMENT_UNMAP,
    stack: entries.stack(row),
  };
}

export function startingState(path: string, entries: EntryTable, final: DeviceSnapshot): StartingState {
  const survey = surveyHistory(path, entries, final);
  const { segments, segmentPools, coherent } = undoSegments(entries, final, survey.segmentRows);
  const [allocs, requests, completions] = [ALLOC, FREE_REQUESTED, FREE_COMPLETED].map((kind) => survey.counts[kind]!);
  const pendingAtEnd = final.blocks.filter((block) => block.pending).length;
  const noFrees = requests === 0 && completions === 0 && allocs! > final.blocks.length;
  const skipped = {
    allocs: false,
    freeRequests: noFrees || (requests === 0 && completions! > 0 && allocs! > 0),
    freeCompletions: noFrees || (completions === 0 && requests! > pendingAtEnd),
    segments: !coherent,
  };
  const blocks = earlierBlocks(entries, final, survey, skipped.freeRequests);
  // Without allocations, memory could be freed twice only if they were left out.
  const frees = Math.max(requests!, completions!);
  skipped.allocs = allocs === 0 && frees > 0 && (frees > survey.firstRows.size || overlap(blocks));
  const sizesAreRounded = final.device === HOST && !showsPinnedRequests(entries, final, survey);
  return { segments, blocks, segmentPools, sizesAreRounded, skipped };
}

/** Up to PyTorch 2.15, a pinned block's sizes are all the rounded one: a power of two, or else its whole segment. */
function showsPinnedRequests(entries: EntryTable, final: DeviceSnapshot, { segmentRows }: Survey): boolean {
  const segments = [...final.segments, ...segmentRows.map((row) => segmentOf(entries, row))];
  const wholeSegments = new Set(segments.map(({ address, size }) => `${address} ${size}`));
  const isRequest = (address: bigint, size: number) =>
    !Number.isInteger(Math.log2(size)) && !wholeSegments.has(`${address} ${size}`);
  for (const { first, count } of final.history) {
    for (let row = first; row < first + count; row++) {
      const address = entries.addressOf(entries.addressId(row));
      if (entries.action(row) === ALLOC && isRequest(address, entries.size(row))) return true;
    }
  }
  return final.blocks.some(({ size, requestedSize }) => requestedSize !== null && requestedSize !== size);
}

function surveyHistory(path: string, entries: EntryTable, { history, device }: DeviceSnapshot): Survey {
  const [seen, allocated] = [new Uint8Array(entries.addressCount), new Uint8Array(entries.addressCount)];
  const survey: Survey = { counts: ACTIONS.map(() => 0), segmentRows: [], firstRows: new Map(), allocated };
  let position = 0;
  for (const { first, count } of history) {
    for (let row = first; row < first + count; row++, position++) {
      const action = entries.action(row);
      if (action === 0 || action === ANNOTATE) continue;
      const addressId = entries.addressId(row);
      if (!isSize(entries.size(row)) || (addressId === 0 && action !== OOM)) {
        const entry = `entry ${position} (${ACTIONS[action]}) of device ${device}`;
        throw new InputError(path, `the snapshot is damaged: ${entry} has no valid address and size`);
      }
      survey.counts[action]!++;
      if (action === ALLOC) allocated[addressId] = 1;
      if (action > FREE_COMPLETED) {
        if (action !== OOM) survey.segmentRows.push(row);
      } else if (seen[addressId] === 0) {
        seen[addressId] = 1;
        survey.firstRows.set(addressId, row);
      }
    }
  }
  return survey;
}

function undoSegments(entries: EntryTable, final: DeviceSnapshot, rows: number[]) {
  const map = new SegmentMap();
  const segmentPools = new Map<number, string>();
  let coherent = true;
  for (const segment of final.segments) map.add(segment);
  for (const row of rows.toReversed()) {
    const segment = segmentOf(entries, row);
    if (entries.action(row) <= SEGMENT_MAP) {
      const parts = map.remove(segment.address, segment.size);
      if (parts[0] && parts[0].pool !== DEFAULT_POOL) segmentPools.set(row, parts[0].pool);
      if (sumOf(parts, (part) => part.size) !== segment.size) coherent = false;
    } else if (map.add({ ...segment, stack: NO_STACK }).length > 0) coherent = false;
  }
  return { segments: map.all(), segmentPools, coherent };
}

/** Blocks that were freed before they were seen allocated, and blocks that lasted throughout. By address. */
function earlierBlocks(entries: EntryTable, final: DeviceSnapshot, survey: Survey, requestsSkipped: boolean): Block[] {
  const blocks = final.blocks.filter(({ addressId }) => !survey.firstRows.has(addressId));
  const atEnd = new Map(final.blocks.map((block) => [block.addressId, block]));
  for (const [addressId, row] of survey.firstRows) {
    const action = entries.action(row);
    if (action === ALLOC) continue;
    const last = atEnd.get(addressId);
    const stillWaiting = last?.pending && !survey.allocated[addressId] ? last : undefined;
    blocks.push({
      address: entries.addressOf(addressId),
      addressId,
      size: stillWaiting?.size ?? null,
      requestedSize: entries.size(row),
      pending: action === FREE_COMPLETED && !requestsSkipped,
      stream: entries.context(row).stream,
      stack: stillWaiting?.stack ?? NO_STACK,
    });
  }
  return blocks.sort((a, b) => Number(a.address - b.address));
}

function overlap(byAddress: Block[]): boolean {
  return byAddress.some((block, i) => {
    const next = byAddress[i + 1];
    return next !== undefined && block.address + BigInt(block.size ?? block.requestedSize!) > next.address;
  });
}
