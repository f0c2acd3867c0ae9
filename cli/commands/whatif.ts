import type { Command } from 'commander';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import { formatBytes, plural } from '../../analysis/units.ts';
import type {
  Choice,
  DevicePredictions,
  DeviceWhatIf,
  JobChoice,
  JobPredictions,
  WhatIf,
  WhatIfRequest,
} from '../../db/queries/insights/insights.ts';
import { whatIf } from '../../service/whatif.ts';
import { deviceTitle, jobLead, joinSections, paragraph, TRACES_HELP } from '../insights/print.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';
import { formatTable, printable, printJson } from '../output.ts';

type Row = Choice & Partial<JobChoice>;

function choicesTable({ baseline, choices }: { baseline: Row; choices: Row[] }): string {
  const rows = (choices.some((choice) => choice.recorded) ? choices : [baseline, ...choices]).map((choice) => [
    choice.name + (choice.recorded ? ' (recorded)' : ''),
    formatBytes(choice.peakAllocatedBytes),
    formatBytes(choice.peakReservedBytes),
    choice.change,
    ...(choice.worst ? [`${choice.worst.process}, GPU ${choice.worst.device}`] : []),
    choice.outcome,
  ]);
  const head = ['Settings', 'Peak allocated', 'Peak reserved', 'Change', ...(baseline.worst ? ['Worst'] : []), ''];
  return formatTable(rows, { head, right: [1, 2, 3], indent: 2 });
}

function section(title: string, statement: string, answer: DevicePredictions | JobPredictions): string {
  return joinSections([
    `== ${title} ==\n${paragraph(statement)}`,
    choicesTable(answer),
    paragraph(answer.verdict),
    answer.caveats.map((caveat) => paragraph(`Note: ${caveat}`)).join('\n'),
  ]);
}

function notReplayedSections(devices: DeviceWhatIf[]): string[] {
  return [...Map.groupBy(devices, ({ notReplayed }) => notReplayed)].flatMap(([reason, alike]) => {
    const title =
      alike.length > 1 ? printable(nameProcesses(alike.map(({ process }) => process))) : deviceTitle(alike[0]!);
    return reason === null ? [] : `== ${title} ==\n${paragraph(`Not replayed: ${reason}.`)}`;
  });
}

/** The curves serve the app's chart, and would bury the figures. */
function withoutCharts(result: WhatIf): unknown {
  return JSON.parse(
    JSON.stringify(result, (key, value) => (key === 'axis' || key.endsWith('Curve') ? undefined : value)),
  );
}

export function formatWhatIf({ devices, together }: WhatIf): string {
  const answers = together
    ? [section(`${plural(together.gpus, 'GPU')}, each setting judged by its worst`, together.statement, together)]
    : devices.flatMap(({ replay, ...gpu }) =>
        replay ? section(deviceTitle(gpu), replay.fidelity.statement, replay) : [],
      );
  return joinSections([...answers, ...notReplayedSections(devices)]);
}

export function register(program: Command): void {
  program
    .command('whatif')
    .description("predict the peaks under other settings of PyTorch's allocator, with no GPU")
    .argument('<trace...>', TRACES_HELP)
    .option('--conf <settings>', 'a PYTORCH_CUDA_ALLOC_CONF value; without it, the usual choices are ranked')
    .option('--limit <size>', 'a per-process limit such as 24GiB, or "none" to lift the recorded one')
    .addOption(rankOption())
    .option('--json', 'print JSON')
    .action(async (paths: string[], { json, rank, ...request }: WhatIfRequest & RankOption & { json?: boolean }) => {
      const result = await whatIf(paths, request, withRanks(rank));
      if (json) printJson(withoutCharts(result));
      else console.log(joinSections([jobLead(result.job), formatWhatIf(result)]));
    });
}
