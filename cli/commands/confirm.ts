import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { InputError } from '../../collector/input-error.ts';
import { confirm, planText } from '../../service/confirm/confirm.ts';
import { storeOutcomes } from '../../service/confirm/outcomes.ts';
import { DEFAULT_LIMIT_MS, makePlan, MAX_LIMIT_MS, titleOf, type Plan } from '../../service/confirm/plan.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { waitForwardingSignals } from '../forward-signals.ts';
import { printable } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withTrace } from '../with-trace.ts';

interface Options extends RankOption {
  limit: number;
  paused?: boolean;
  plan?: string;
  outcomes?: string;
}

const say = (text: string) => console.error(printable(`memlane: ${text}`));

function seconds(text: string): number {
  const limit = Number(text);
  if (limit >= 0.001 && limit * 1000 <= MAX_LIMIT_MS) return limit;
  throw new InvalidArgumentError(`Give between 0.001 and ${MAX_LIMIT_MS / 1000} seconds.`);
}

function checkStorable(run: string, { databasePath }: OpenTrace): void {
  if (path.resolve(databasePath) === path.resolve(run)) return;
  throw new InputError(run, 'outcomes are stored in a database of this version; write one with memlane import');
}

async function planFor(trace: OpenTrace, { limit, rank }: Options): Promise<Plan> {
  const { plan, leftOut } = await makePlan(trace, Math.round(limit * 1000), rank);
  for (const finding of leftOut) say(`left out: ${titleOf(finding)}. ${finding.reason}`);
  return plan;
}

async function confirmCommand(run: string, command: string[], options: Options): Promise<void> {
  if ([command.length > 0, options.plan, options.outcomes].filter(Boolean).length !== 1) {
    throw new Error('give one of: a command after --, --plan FILE or --outcomes LOGDIR');
  }
  const prepare = (trace: OpenTrace) => {
    if (!options.plan) checkStorable(run, trace);
    return options.outcomes ? null : planFor(trace, options);
  };
  const plan = await withTrace(run, prepare, { keepFile: true });
  if (!plan) {
    await storeOutcomes(run, options.outcomes!);
    return say(`stored the outcomes in ${run}`);
  }
  if (plan.targets.length === 0)
    throw new InputError(run, 'it has no finding that confirm can try; see docs/confirm.md');
  if (options.plan) {
    await writeFile(options.plan, planText(plan), { flag: 'wx' }).catch((error: Error) => {
      throw new InputError(options.plan!, `cannot write the plan (${error.message})`);
    });
    return say(`wrote ${options.plan}, for memlane-run --confirm`);
  }
  const rerun = { command, paused: options.paused, waitFor: waitForwardingSignals };
  const { status, stored } = await confirm(run, plan, rerun);
  process.exitCode = status;
  if (stored) say(`stored the outcomes in ${run}`);
}

export function register(program: Command): void {
  program
    .command('confirm')
    .description("rerun a command, make a recording's findings happen, and exit with the command's status")
    .usage('[options] <run> -- <command...>')
    .argument('<run>', 'the recording')
    .argument('[command...]', 'the program that was recorded, and its arguments')
    .addOption(
      new Option('--limit <seconds>', 'the longest that a stream is delayed')
        .argParser(seconds)
        .default(DEFAULT_LIMIT_MS / 1000),
    )
    .addOption(rankOption('try only the findings of these ranks'))
    .option('--paused', 'for a recording that was made with --paused')
    .option('--plan <file>', 'run nothing; write a plan for memlane-run --confirm on a GPU host')
    .option('--outcomes <logdir>', 'run nothing; store the outcomes that memlane-run --confirm left there')
    .action(confirmCommand);
}
