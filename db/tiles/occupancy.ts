import { CLUSTER, type Records } from './layout.ts';
import { RecordList } from './record-list.ts';

/** A part of a lane: nanoseconds across, bytes up. */
export interface Area {
  start: number;
  end: number;
  bottom: number;
  top: number;
}

interface Run {
  column: number;
  start: number;
  end: number;
  offset: number;
  size: number;
  blockClass: number;
  /** The time that its blocks fill. */
  occupied: number;
}

const ROWS = 64;
const TALL_ROWS = 4;
// A cell keeps the tight box around its content, so clusters do not spill into empty time or addresses.
const CELL = { filled: 0, start: 1, end: 2, bottom: 3, top: 4, largest: 5, class: 6, width: 7 } as const;

/** Ever looser rules for joining a row's cells: by how much their fill may differ, and across how many empty ones. */
const JOINING = [
  { difference: 0.15, gap: 0 },
  { difference: 0.4, gap: 0 },
  ...[0, 1, 3, 7, 15, Infinity].map((gap) => ({ difference: Infinity, gap })),
];

// Clearing a grid is far cheaper than allocating one.
let spareCells: Float64Array | null = null;

/** Reduces any number of rectangles to a few clusters that cover them all. */
export class Occupancy {
  private readonly cells: Float64Array;
  private readonly runs = new Map<number, Run>();
  private readonly area: Area;
  private readonly columns: number;
  private readonly columnWidth: number;
  private readonly rowHeight: number;

  constructor(area: Area, columns: number) {
    this.area = area;
    this.columns = columns;
    this.columnWidth = Math.max(area.end - area.start, 1) / columns;
    // Whole bytes, so that a summary's clusters fall in one row each when they are summarised again.
    this.rowHeight = Math.max(Math.ceil((area.top - area.bottom) / ROWS), 1);
    const length = columns * ROWS * CELL.width;
    this.cells = spareCells && spareCells.length >= length ? spareCells.fill(0, 0, length) : new Float64Array(length);
    spareCells = null;
  }

  /** Brief tenants of one place that follow each other within a column are drawn together, as each may cross every row. */
  addBlock(start: number, end: number, offset: number, size: number, blockClass: number): void {
    const { area, columnWidth } = this;
    const column = Math.floor((start - area.start) / columnWidth);
    if (
      size < TALL_ROWS * this.rowHeight ||
      column < 0 ||
      end >= area.start + (column + 1) * columnWidth ||
      end > area.end
    ) {
      return this.add(start, end, offset, size, blockClass, size, 1);
    }
    const run = this.runs.get(offset);
    if (run?.column === column && run.size === size) {
      run.start = Math.min(run.start, start);
      run.end = Math.max(run.end, end);
      run.occupied += end - start;
      return;
    }
    if (run) this.addRun(run);
    this.runs.set(offset, { column, start, end, offset, size, blockClass, occupied: end - start });
  }

  private addRun({ start, end, offset, size, blockClass, occupied }: Run): void {
    this.add(start, end, offset, size, blockClass, size, occupied / (end - start || 1));
  }

  private add(
    start: number,
    end: number,
    offset: number,
    size: number,
    blockClass: number,
    largest: number,
    density: number,
  ): void {
    const { area, cells, columns, columnWidth, rowHeight } = this;
    const left = Math.max(start, area.start);
    const right = Math.min(end, area.end);
    const bottom = Math.max(offset, area.bottom);
    const top = Math.min(offset + size, area.top);
    if (!(left <= right && bottom <= top)) return;
    const firstColumn = Math.min(Math.floor((left - area.start) / columnWidth), columns - 1);
    const lastColumn = Math.max(Math.min(Math.ceil((right - area.start) / columnWidth), columns) - 1, firstColumn);
    const firstRow = Math.min(Math.floor((bottom - area.bottom) / rowHeight), ROWS - 1);
    const lastRow = Math.max(Math.min(Math.ceil((top - area.bottom) / rowHeight), ROWS) - 1, firstRow);
    for (let row = firstRow; row <= lastRow; row++) {
      const y0 = row === firstRow ? bottom : area.bottom + row * rowHeight;
      const y1 = row === lastRow ? top : area.bottom + (row + 1) * rowHeight;
      const fill = (y1 - y0) * density;
      const last = (row * columns + lastColumn) * CELL.width;
      let x0 = left;
      let columnEnd = area.start + (firstColumn + 1) * columnWidth;
      for (let at = (row * columns + firstColumn) * CELL.width; at <= last; at += CELL.width) {
        const x1 = at === last ? right : columnEnd;
        cells[at + CELL.filled]! += (x1 - x0) * fill;
        if (cells[at + CELL.class] === 0) {
          cells[at + CELL.start] = cells[at + CELL.bottom] = Infinity;
          cells[at + CELL.largest] = -1;
        }
        if (x0 < cells[at + CELL.start]!) cells[at + CELL.start] = x0;
        if (x1 > cells[at + CELL.end]!) cells[at + CELL.end] = x1;
        if (y0 < cells[at + CELL.bottom]!) cells[at + CELL.bottom] = y0;
        if (y1 > cells[at + CELL.top]!) cells[at + CELL.top] = y1;
        if (largest > cells[at + CELL.largest]!) {
          cells[at + CELL.largest] = largest;
          cells[at + CELL.class] = blockClass;
        }
        x0 = x1;
        columnEnd += columnWidth;
      }
    }
  }

  addClusters(clusters: Records): void {
    for (let i = 0; i < clusters.length; i += CLUSTER.width) {
      this.add(
        clusters[i + CLUSTER.start]!,
        clusters[i + CLUSTER.end]!,
        clusters[i + CLUSTER.offset]!,
        clusters[i + CLUSTER.size]!,
        clusters[i + CLUSTER.class]!,
        clusters[i + CLUSTER.largest]!,
        clusters[i + CLUSTER.density]!,
      );
    }
  }

  /** At most `limit` clusters, or one a row if that is more. Nothing may be added afterwards. */
  finish(limit: number): Records {
    for (const run of this.runs.values()) this.addRun(run);
    const list = new RecordList(CLUSTER.width);
    for (const { difference, gap } of JOINING) {
      list.length = 0;
      for (let row = 0; row < ROWS && (list.count <= limit || gap === Infinity); row++) {
        this.joinRow(row, difference * this.columnWidth * this.rowHeight, gap, list);
      }
      if (list.count <= limit) break;
    }
    spareCells = this.cells;
    return list.records;
  }

  private joinRow(row: number, difference: number, gap: number, list: RecordList): void {
    const { cells, columns } = this;
    const rowEnd = (row + 1) * columns * CELL.width;
    for (let first = row * columns * CELL.width; first < rowEnd; first += CELL.width) {
      if (cells[first + CELL.class] === 0) continue;
      let last = first;
      for (let at = first + CELL.width; at < rowEnd && at - last <= (gap + 1) * CELL.width; at += CELL.width) {
        if (cells[at + CELL.class] === 0) continue;
        if (Math.abs(cells[at + CELL.filled]! - cells[first + CELL.filled]!) > difference) break;
        last = at;
      }
      this.appendCluster(first, last, list);
      first = last;
    }
  }

  private appendCluster(first: number, last: number, list: RecordList): void {
    const { cells } = this;
    let filled = 0;
    let bottom = Infinity;
    let top = 0;
    let largest = first;
    for (let at = first; at <= last; at += CELL.width) {
      if (cells[at + CELL.class] === 0) continue;
      filled += cells[at + CELL.filled]!;
      if (cells[at + CELL.bottom]! < bottom) bottom = cells[at + CELL.bottom]!;
      if (cells[at + CELL.top]! > top) top = cells[at + CELL.top]!;
      if (cells[at + CELL.largest]! > cells[largest + CELL.largest]!) largest = at;
    }
    const start = Math.floor(cells[first + CELL.start]!);
    const end = Math.ceil(cells[last + CELL.end]!);
    const size = Math.ceil(top) - Math.floor(bottom);
    const at = list.append();
    const { data } = list;
    data[at + CLUSTER.start] = start;
    data[at + CLUSTER.end] = end;
    data[at + CLUSTER.offset] = Math.floor(bottom);
    data[at + CLUSTER.size] = size;
    data[at + CLUSTER.class] = cells[largest + CELL.class]!;
    data[at + CLUSTER.largest] = cells[largest + CELL.largest]!;
    data[at + CLUSTER.density] = Math.min(filled / ((end - start) * size || 1), 1);
  }
}
