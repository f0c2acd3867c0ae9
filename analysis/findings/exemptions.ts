import type { Catalog } from '../catalog.ts';
import type { Report } from './report.ts';

/**
 * As a capture begins, PyTorch fills the graph's random-number state on the capture stream, and nothing waits for
 * that. `torch.cuda.graph` has just emptied the device, every replay fills the state again, and no user can change it.
 */
export function isFrameworksOwn(catalog: Catalog, { earlier }: Report): boolean {
  if (earlier.operation !== 'aten::fill_') return false;
  const innermost = catalog.frames(earlier.stack).find(({ language }) => language === 'python');
  return innermost?.function.endsWith('capture_begin') === true && innermost.file.endsWith('torch/cuda/graphs.py');
}
