import { type Command, Option } from 'commander';
import { parseBytes } from '../../analysis/units.ts';
import { readBaseline } from '../../service/check/baseline.ts';
import { verdictJson } from '../check/json.ts';
import { printVerdict } from '../check/print-findings.ts';
import { verdictSarif } from '../check/sarif.ts';
import { readSuppressions } from '../../service/check/suppressions.ts';
import { judge, type Verdict } from '../../service/check/verdict.ts';
import { withTrace } from '../with-trace.ts';
import { printJson } from '../output.ts';

export interface CheckOptions {
  allowPartial?: boolean;
  suppressions?: string;
  baseline?: string;
  maxAllocated?: number;
  maxReserved?: number;
}

export async function check(traces: string[], options: CheckOptions = {}): Promise<Verdict> {
  const policy = {
    allowPartial: options.allowPartial,
    suppressions: options.suppressions === undefined ? [] : await readSuppressions(options.suppressions),
    baseline: options.baseline === undefined ? [] : await readBaseline(options.baseline),
    budget: { allocated: options.maxAllocated, reserved: options.maxReserved },
  };
  return withTrace(traces, ({ source }) => judge(source, policy));
}

export function register(program: Command): void {
  program
    .command('check')
    .description('list hazards; exits 1 on errors, 3 if the trace could not show them all')
    .argument('<trace...>')
    .option('--json', 'print JSON')
    .addOption(new Option('--sarif', 'print SARIF 2.1.0').conflicts('json'))
    .option('--allow-partial', 'exit 0 rather than 3')
    .option('--suppressions <file>', 'leave out the findings that this file accepts')
    .option('--baseline <file>', 'fail only on errors missing from this earlier --json output')
    .option('--max-allocated <size>', "fail if a GPU's allocated peak is above this, such as 20GiB", parseBytes)
    .option('--max-reserved <size>', "fail if a GPU's reserved peak is above this", parseBytes)
    .action(async (traces: string[], options: CheckOptions & { json?: boolean; sarif?: boolean }) => {
      const verdict = await check(traces, options);
      if (options.json) printJson(verdictJson(verdict));
      else if (options.sarif) printJson(verdictSarif(verdict, options.baseline !== undefined));
      else printVerdict(verdict);
      process.exitCode = verdict.exitCode;
    });
}
