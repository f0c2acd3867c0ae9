import type { Format } from '../format.ts';
import { pytorchSnapshotFormat } from './pytorch-snapshot/format.ts';

/** Every format, in the order in which they are tried. */
export const FORMATS: readonly Format[] = [pytorchSnapshotFormat];
