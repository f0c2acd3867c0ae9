import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { quote } from 'shlex';
import { checkAcceptingFiles, NO_ACCEPTING_FILES } from '../../service/sessions/accepting-files.ts';
import type { AcceptingFiles } from '../../service/sessions/messages.ts';
import { withAcceptingOptions } from '../accepting-options.ts';
import { NoWindowError, runApp } from '../launch-app.ts';
import { rankOption, withChosenRanks, type RankOption } from '../rank-option.ts';

export async function open(paths: string[], accepting = NO_ACCEPTING_FILES): Promise<void> {
  await checkAcceptingFiles(accepting);
  try {
    await runApp(paths, accepting);
  } catch (error) {
    if (!(error instanceof NoWindowError)) throw error;
    const trace = paths.map(quote).join(' ') || 'TRACE';
    const waysOut = `\`memlane serve ${trace}\` shows the app in your browser, and \`memlane report\` writes it as one file`;
    throw new Error(`${error.message}. ${waysOut}`, { cause: error });
  }
}

export function register(program: Command): void {
  withAcceptingOptions(program.command('open', { isDefault: true }))
    .description('open the desktop app (the default command)')
    .argument('[trace...]', 'traces to open as one run')
    .addOption(rankOption())
    .action((paths: string[], { rank, ...accepting }: AcceptingFiles & RankOption) => {
      const missing = paths.find((each) => !existsSync(each));
      if (missing === undefined) return withChosenRanks(paths, rank, (chosen) => open(chosen, accepting));
      // Being the default, this command also gets the mistyped names of the others.
      const likeCommand = missing === paths[0] && /^[\w-]+$/.test(missing);
      const commands = program.commands.map((command) => command.name()).join(', ');
      throw new Error(
        `${missing}: no such ${likeCommand ? `command or file (the commands are ${commands})` : 'file or folder'}`,
      );
    });
}
