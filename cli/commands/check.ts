import { type Command, Option } from 'commander';
import { parseBytes } from '../../analysis/units.ts';
import { check, type CheckOptions } from '../../service/check/check.ts';
import { parseFailOn } from '../../service/check/fail-on.ts';
import { parseGrowthLimit } from '../../service/check/growth.ts';
import { verdictJson } from '../check/json.ts';
import { verdictMarkdown } from '../check/markdown.ts';
import { printVerdict } from '../check/print-verdict.ts';
import { verdictSarif } from '../check/sarif.ts';
import { printJson } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';

const collect = (file: string, earlier: string[] = []) => [...new Set([...earlier, file])];

export function register(program: Command): void {
  program
    .command('check')
    .description('list hazards; exits 1 on errors or a fatal OOM, 3 on an open question or an incomplete trace')
    .argument('<trace...>')
    .addOption(rankOption())
    .option('--json', 'print JSON')
    .addOption(new Option('--sarif', 'print SARIF 2.1.0').conflicts('json'))
    .addOption(new Option('--markdown', 'print each finding as the text of an issue').conflicts(['json', 'sarif']))
    .option('--allow-partial', 'exit 0 rather than 3')
    .option(
      '--suppressions <file>',
      'leave out the findings and open questions that this file accepts; repeatable',
      collect,
    )
    .option(
      '--baseline <file>',
      'fail only on errors and open questions missing from this earlier --json output; repeatable',
      collect,
    )
    .option('--max-allocated <size>', "fail if a card's allocated peak is above this, such as 20GiB", parseBytes)
    .option('--max-reserved <size>', "fail if a card's reserved peak is above this", parseBytes)
    .option('--max-pinned <size>', "fail if a host's pinned memory peaks above this", parseBytes)
    .option(
      '--max-growth <limit>',
      "fail if a peak is this much above the baseline's, such as 5% or 200MiB",
      parseGrowthLimit,
    )
    .option(
      '--fail-on <what>',
      'also fail on these, with commas between: oom, leak, stale-baseline, warning, advice, or a kind',
      parseFailOn,
    )
    .action(
      async (
        traces: string[],
        options: CheckOptions & RankOption & Partial<Record<'json' | 'sarif' | 'markdown', boolean>>,
      ) => {
        const verdict = await check(traces, { ...options, withPeaks: options.json }, withRanks(options.rank));
        if (options.json) printJson(verdictJson(verdict));
        else if (options.sarif) printJson(verdictSarif(verdict, traces[0]!, options.baseline !== undefined));
        else if (options.markdown) console.log(verdictMarkdown(verdict));
        else printVerdict(verdict);
        process.exitCode = verdict.exitCode;
      },
    );
}
