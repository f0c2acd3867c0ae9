// What XLA prints after a failure about the buffers that it had planned for the computation.
import type { Frame } from '../../../analysis/events.ts';
import { clipName } from '../../tables/stack-table.ts';
import { PRINTED_SIZE, printedBytes } from '../syntax/printed-size.ts';

export const PLAN_START = /BufferAssignment stats:/;
const TOTAL = new RegExp(String.raw`\btotal allocation:\s+(${PRINTED_SIZE})`);
const BUFFER = /\bBuffer \d{1,9}:\s*$/;
const SIZE = new RegExp(String.raw`\bSize: (${PRINTED_SIZE})`);
const SHAPE = /\b(Entry Parameter Subshape|Shape): (.*[\])}])/;
const BUFFER_END = /={20}/;
/** XLA lists 15. */
const MAX_BUFFERS = 100;

export interface PlannedBuffer {
  bytes: number | undefined;
  shape: string | null;
  label: string | null;
  frame: Frame | null;
}

export class BufferPlan {
  totalBytes: number | undefined;
  readonly buffers: PlannedBuffer[] = [];
  private open: PlannedBuffer | undefined;

  add(line: string): void {
    this.totalBytes ??= printedBytes(TOTAL.exec(line)?.[1]);
    if (BUFFER.test(line) && this.buffers.length < MAX_BUFFERS) {
      this.buffers.push((this.open = { bytes: undefined, shape: null, label: null, frame: null }));
    } else if (BUFFER_END.test(line)) this.open = undefined;
    else if (this.open) describe(this.open, line);
  }
}

function describe(buffer: PlannedBuffer, line: string): void {
  buffer.bytes ??= printedBytes(SIZE.exec(line)?.[1]);
  const [, heading, shape] = SHAPE.exec(line) ?? [];
  if (shape !== undefined) buffer.shape ??= clipName(shape);
  if (heading?.startsWith('Entry')) buffer.label = 'an argument';
  // A name is a path of scopes, and ends in the operation with its parameters.
  const path = /\bop_name="([^"]*)"/.exec(line)?.[1];
  const operation = path?.split('[')[0]!.split('/').at(-1) || /\bXLA Label: (\S+)/.exec(line)?.[1];
  if (operation) buffer.label ??= clipName(operation);
  const [, file, number] = /\bsource_file="([^"]+)" source_line=(\d{1,9})/.exec(line) ?? [];
  if (file) buffer.frame = { file, line: Number(number), function: buffer.label ?? '', language: 'python' };
}
