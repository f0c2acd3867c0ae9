import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { NoWindowError, runApp } from '../launch-app.ts';

export async function open(paths: string[]): Promise<void> {
  try {
    await runApp(paths);
  } catch (error) {
    if (!(error instanceof NoWindowError)) throw error;
    throw new Error(`${error.message}. \`memlane report TRACE -o OUT.html\` needs none`, { cause: error });
  }
}

export function register(program: Command): void {
  program
    .command('open', { isDefault: true })
    .description('open the desktop app (the default command)')
    .argument('[trace...]', 'traces to open as one run')
    .action((paths: string[]) => {
      const missing = paths.find((each) => !existsSync(each));
      if (missing === undefined) return open(paths);
      // Being the default, this command also gets the mistyped names of the others.
      const likeCommand = missing === paths[0] && /^[\w-]+$/.test(missing);
      const commands = program.commands.map((command) => command.name()).join(', ');
      throw new Error(
        `${missing}: no such ${likeCommand ? `command or file (the commands are ${commands})` : 'file or folder'}`,
      );
    });
}
