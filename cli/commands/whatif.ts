import type { Command } from 'commander';
import { formatBytes } from '../../analysis/units.ts';
import type { DeviceWhatIf, WhatIf, WhatIfRequest } from '../../db/queries/insights/insights.ts';
import { whatIf } from '../../service/whatif.ts';
import { deviceTitle, joinSections, paragraph, TRACES_HELP } from '../insights/print.ts';
import { withTrace } from '../with-trace.ts';
import { formatTable, printJson } from '../output.ts';

function deviceSection(device: DeviceWhatIf): string {
  const title = `== ${deviceTitle(device)} ==`;
  if (!device.replay) return `${title}\n${paragraph(`Not replayed: ${device.notReplayed}.`)}`;
  const { fidelity, baseline, choices, verdict, caveats } = device.replay;
  const rows = (choices.some((choice) => choice.recorded) ? choices : [baseline, ...choices]).map((choice) => [
    choice.name + (choice.recorded ? ' (recorded)' : ''),
    formatBytes(choice.peakAllocatedBytes),
    formatBytes(choice.peakReservedBytes),
    choice.change,
    choice.outcome,
  ]);
  return joinSections([
    `${title}\n${paragraph(fidelity.statement)}`,
    formatTable(rows, {
      head: ['Settings', 'Peak allocated', 'Peak reserved', 'Change', ''],
      right: [1, 2, 3],
      indent: 2,
    }),
    paragraph(verdict),
    caveats.map((caveat) => paragraph(`Note: ${caveat}`)).join('\n'),
  ]);
}

/** The curves serve the app's chart, and would bury the figures. */
function withoutCharts(result: WhatIf): unknown {
  return JSON.parse(
    JSON.stringify(result, (key, value) => (key === 'axis' || key.endsWith('Curve') ? undefined : value)),
  );
}

export function formatWhatIf({ devices }: WhatIf): string {
  return joinSections(devices.map(deviceSection));
}

export function register(program: Command): void {
  program
    .command('whatif')
    .description("predict the peaks under other settings of PyTorch's allocator, with no GPU")
    .argument('<trace...>', TRACES_HELP)
    .option('--conf <settings>', 'a PYTORCH_CUDA_ALLOC_CONF value; without it, the usual choices are ranked')
    .option('--limit <size>', 'a per-process limit such as 24GiB, or "none" to lift the recorded one')
    .option('--json', 'print JSON')
    .action(async (paths: string[], { json, ...request }: WhatIfRequest & { json?: boolean }) => {
      const result = await whatIf(paths, request, withTrace);
      if (json) printJson(withoutCharts(result));
      else console.log(formatWhatIf(result));
    });
}
