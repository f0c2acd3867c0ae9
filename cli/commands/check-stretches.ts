// The pytest plugin's other half. It asks as each phase of a test ends, in one line of JSON, and gets one back.
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import type { Command } from 'commander';
import { formatBytes, parseBytes } from '../../analysis/units.ts';
import { readSuppressions } from '../../service/check/suppressions.ts';
import type { JudgedFinding, Hazards } from '../../service/check/hazards.ts';
import type { Growth } from '../../service/stretches/growth.ts';
import { StretchChecker } from '../../service/stretches/stretch-checker.ts';
import { findingLines } from '../check/print-findings.ts';
import { unseenLines } from '../check/print-unseen.ts';
import { frameText } from '../check/terminal.ts';
import { printable } from '../output.ts';

const KEEP_UP_MS = 100;
const SHOWN_OWNERS = 5;

/** Without a `name` it ends the run. */
interface Request {
  name?: string;
  maxAllocated?: string;
}

/** What the stretches leave to the end of the run. */
interface Gathered {
  warnings: string[];
  found: boolean;
}

interface Options {
  run: string;
  pid: string;
  suppressions: string[];
}

const text = (lines: string[]): string => stripVTControlCharacters(lines.join('\n')).trimEnd();

function findingsText(checker: StretchChecker, verdict: Hazards | null, severity: string, stretch?: string): string[] {
  const origins = (finding: JudgedFinding) =>
    (['earlier', 'later'] as const).flatMap((side) => {
      const name = checker.stretchOf(finding[side]);
      return name === undefined || name === stretch ? [] : `  when     The ${side} one was in ${printable(name)}.`;
    });
  return (verdict?.findings ?? [])
    .filter((finding) => finding.severity === severity)
    .flatMap((finding) => [...findingLines(finding, verdict!.overview).slice(0, -1), ...origins(finding), '']);
}

function budgetLines(growth: Growth | null, budget: number): string[] {
  if (growth === null) return ['error[peak-budget]: The budget was not checked, since the GPU could not be recorded.'];
  if (growth.bytes <= budget) return [];
  const [bytes, excess] = [growth.bytes, growth.bytes - budget].map((each) => formatBytes(each));
  return [
    `error[peak-budget]: The test allocated ${bytes} on GPU ${growth.device} at its peak, ${excess} over its budget of ${formatBytes(budget)}.`,
    ...growth.owners
      .slice(0, SHOWN_OWNERS)
      .map((owner) => `${formatBytes(owner.bytes).padStart(12)}  ${frameText(owner.site)}`),
  ];
}

function readBudget(size: string | undefined): { budget?: number; mistakes: string[] } {
  try {
    return { budget: size === undefined ? undefined : parseBytes(size), mistakes: [] };
  } catch (error) {
    return { mistakes: [`The marker's max_allocated: ${printable((error as Error).message)}`] };
  }
}

/** Gives the errors, and gathers the rest. */
function errorsText(checker: StretchChecker, verdict: Hazards | null, gathered: Gathered, stretch?: string): string {
  const [errors, warnings] = ['error', 'warning'].map((level) => text(findingsText(checker, verdict, level, stretch)));
  const when = stretch === undefined ? 'At the end of the run' : `In ${printable(stretch)}`;
  if (warnings) gathered.warnings.push(`${when}:\n${warnings}`);
  gathered.found ||= Boolean(errors || warnings);
  return errors!;
}

async function endStretch(checker: StretchChecker, gathered: Gathered, name: string, maxAllocated?: string) {
  const { budget, mistakes } = readBudget(maxAllocated);
  const { verdict, growth } = await checker.endStretch(name, { measure: budget !== undefined });
  const overBudget = budget === undefined ? [] : budgetLines(growth, budget);
  gathered.found ||= growth !== null && overBudget.length > 0;
  return { errors: errorsText(checker, verdict, gathered, name), budget: text([...overBudget, ...mistakes]) };
}

async function endRun(checker: StretchChecker, gathered: Gathered) {
  const verdict = await checker.finish();
  const processes = verdict?.overview.processes ?? [];
  // The agent's own note says why it could not record a process.
  const obstacles = processes.flatMap(({ sees, notes }) => (sees.accesses ? [] : notes.map((note) => note.text)));
  const open = verdict?.unseen.filter((entry) => entry.open && entry.kind !== 'no-accesses') ?? [];
  return {
    errors: errorsText(checker, verdict, gathered),
    ...gathered,
    open: verdict ? text([...new Set(obstacles.map(printable)), ...unseenLines({ ...verdict, unseen: open })]) : '',
    scope: verdict ? printable(verdict.scope) : '',
    recorded: processes.some(({ sees }) => sees.accesses),
  };
}

async function checkStretches(folder: string, { run, pid, suppressions: files }: Options): Promise<void> {
  const suppressions = (await Promise.all(files.map(readSuppressions))).flat();
  const isOwn = (name: string) => name.split(/[-.]/).includes(run) || name.includes(`-${pid}-`);
  const checker = new StretchChecker(folder, isOwn, { suppressions });
  const gathered: Gathered = { warnings: [], found: false };
  const reply = (answer: object) => console.log(JSON.stringify(answer));
  // A failure stays in the chain, and so ends the next request.
  let turn = Promise.resolve();
  const timer = setInterval(() => (turn = turn.then(() => checker.keepUp())).catch(() => {}), KEEP_UP_MS);
  reply({});
  try {
    for await (const line of createInterface(process.stdin)) {
      const { name, maxAllocated } = JSON.parse(line) as Request;
      if (name === undefined) clearInterval(timer);
      await (turn = turn.then(async () =>
        reply(
          await (name === undefined ? endRun(checker, gathered) : endStretch(checker, gathered, name, maxAllocated)),
        ),
      ));
      if (name === undefined) break;
    }
  } finally {
    clearInterval(timer);
    process.stdin.destroy();
  }
}

export function register(program: Command): void {
  program
    .command('check-stretches', { hidden: true })
    .argument('<folder>')
    .requiredOption('--run <token>', 'follow the logs that have this in their name')
    .requiredOption('--pid <pid>', "and this process's")
    .option('--suppressions <file>', 'repeatable', (file, earlier: string[]) => [...earlier, file], [])
    .action(checkStretches);
}
