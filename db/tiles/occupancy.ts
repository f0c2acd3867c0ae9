import { CLUSTER, type Records } from './layout.ts';
import { RecordList } from './record-list.ts';

/** A part of a lane: nanoseconds across, bytes up. */
export interface Area {
  start: number;
  end: number;
  bottom: number;
  top: number;
}

const ROWS = 64;
// A cell keeps the tight box around its content, so clusters do not spill into empty time or addresses.
const [FILLED, START, END, BOTTOM, TOP, LARGEST, CLASS, CELL_WIDTH] = [0, 1, 2, 3, 4, 5, 6, 7];

/** Ever looser rules for joining a row's cells: by how much their fill may differ, and across how many empty ones. */
const JOINING = [
  { difference: 0.15, gap: 0 },
  { difference: 0.4, gap: 0 },
  ...[0, 1, 3, 7, 15, Infinity].map((gap) => ({ difference: Infinity, gap })),
];

/** Reduces any number of rectangles to a few clusters that cover them all. */
export class Occupancy {
  private readonly cells: Float64Array;
  private readonly area: Area;
  private readonly columns: number;
  private readonly columnWidth: number;
  private readonly rowHeight: number;

  constructor(area: Area, columns: number) {
    this.area = area;
    this.columns = columns;
    this.columnWidth = Math.max(area.end - area.start, 1) / columns;
    this.rowHeight = Math.max(area.top - area.bottom, 1) / ROWS;
    this.cells = new Float64Array(columns * ROWS * CELL_WIDTH);
  }

  add(start: number, end: number, offset: number, size: number, blockClass: number, largest = size, density = 1): void {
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
      for (let column = firstColumn; column <= lastColumn; column++) {
        const x0 = column === firstColumn ? left : area.start + column * columnWidth;
        const x1 = column === lastColumn ? right : area.start + (column + 1) * columnWidth;
        const at = (row * columns + column) * CELL_WIDTH;
        const empty = cells[at + CLASS] === 0;
        cells[at + FILLED]! += (x1 - x0) * fill;
        if (empty || x0 < cells[at + START]!) cells[at + START] = x0;
        if (x1 > cells[at + END]!) cells[at + END] = x1;
        if (empty || y0 < cells[at + BOTTOM]!) cells[at + BOTTOM] = y0;
        if (y1 > cells[at + TOP]!) cells[at + TOP] = y1;
        if (empty || largest > cells[at + LARGEST]!) {
          cells[at + LARGEST] = largest;
          cells[at + CLASS] = blockClass;
        }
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

  /** At most `limit` clusters, or one a row if that is more. */
  clusters(limit: number): Records {
    const list = new RecordList(CLUSTER.width);
    for (const { difference, gap } of JOINING) {
      list.length = 0;
      for (let row = 0; row < ROWS && (list.count <= limit || gap === Infinity); row++) {
        this.joinRow(row, difference * this.columnWidth * this.rowHeight, gap, list);
      }
      if (list.count <= limit) break;
    }
    return list.records;
  }

  private joinRow(row: number, difference: number, gap: number, list: RecordList): void {
    const { cells, columns } = this;
    const rowEnd = (row + 1) * columns * CELL_WIDTH;
    for (let first = row * columns * CELL_WIDTH; first < rowEnd; first += CELL_WIDTH) {
      if (cells[first + CLASS] === 0) continue;
      let last = first;
      for (let at = first + CELL_WIDTH; at < rowEnd && at - last <= (gap + 1) * CELL_WIDTH; at += CELL_WIDTH) {
        if (cells[at + CLASS] === 0) continue;
        if (Math.abs(cells[at + FILLED]! - cells[first + FILLED]!) > difference) break;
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
    for (let at = first; at <= last; at += CELL_WIDTH) {
      if (cells[at + CLASS] === 0) continue;
      filled += cells[at + FILLED]!;
      if (cells[at + BOTTOM]! < bottom) bottom = cells[at + BOTTOM]!;
      if (cells[at + TOP]! > top) top = cells[at + TOP]!;
      if (cells[at + LARGEST]! > cells[largest + LARGEST]!) largest = at;
    }
    const start = Math.floor(cells[first + START]!);
    const end = Math.ceil(cells[last + END]!);
    const size = Math.ceil(top) - Math.floor(bottom);
    const at = list.append();
    const { data } = list;
    data[at + CLUSTER.start] = start;
    data[at + CLUSTER.end] = end;
    data[at + CLUSTER.offset] = Math.floor(bottom);
    data[at + CLUSTER.size] = size;
    data[at + CLUSTER.class] = cells[largest + CLASS]!;
    data[at + CLUSTER.largest] = cells[largest + LARGEST]!;
    data[at + CLUSTER.density] = Math.min(filled / ((end - start) * size || 1), 1);
  }
}
