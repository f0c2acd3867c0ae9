import { agentLogFormat } from '../agent-log/format.ts';
import type { Format } from '../format.ts';
import { bfcLogFormat } from './bfc-log/format.ts';
import { jaxPprofFormat } from './jax-pprof.ts';
import { kinetoFormat } from './kineto/format.ts';
import { mxnetCsvFormat } from './mxnet-csv.ts';
import { mxnetJsonFormat } from './mxnet-json.ts';
import { nsightFormat } from './nsight/format.ts';
import { pytorchLogFormat } from './pytorch-log/format.ts';
import { pytorchSnapshotFormat } from './pytorch-snapshot/format.ts';
import { pytorchPageFormat } from './pytorch-snapshot/page.ts';
import { pytorchTimelineFormat } from './pytorch-timeline.ts';
import { rmmCsvFormat } from './rmm-csv.ts';
import { rocprofv3CsvFormat } from './rocm/csv.ts';
import { rocpdFormat } from './rocm/rocpd.ts';
import { sanitizerTextFormat } from './sanitizer/text.ts';
import { sanitizerXmlFormat } from './sanitizer/xml.ts';
import { xplaneFormat } from './xplane/format.ts';

/** Every format, in the order in which they are tried. */
export const FORMATS: readonly Format[] = [
  agentLogFormat,
  pytorchSnapshotFormat,
  rocpdFormat,
  nsightFormat,
  xplaneFormat,
  jaxPprofFormat,
  mxnetJsonFormat,
  kinetoFormat,
  pytorchTimelineFormat,
  pytorchPageFormat,
  sanitizerXmlFormat,
  rmmCsvFormat,
  rocprofv3CsvFormat,
  mxnetCsvFormat,
  bfcLogFormat,
  sanitizerTextFormat,
  pytorchLogFormat,
];
