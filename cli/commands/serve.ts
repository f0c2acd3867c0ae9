import { existsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { InvalidArgumentError, type Command } from 'commander';
import type { Served, ServeOptions } from '../../serve/server.ts';
import { repeatable, withAcceptingOptions } from '../accepting-options.ts';
import { printable } from '../output.ts';
import { rankOption, withChosenRanks, type RankOption } from '../rank-option.ts';
import { withProgress } from '../with-trace.ts';

const MAX_PORT = 65535;

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`Give a number from 0 to ${MAX_PORT}.`);
}

function existingPath(given: string): string {
  if (existsSync(given)) return given;
  throw new InvalidArgumentError('There is no such file or folder.');
}

function existingFolder(given: string): string {
  if (statSync(existingPath(given)).isDirectory()) return given;
  throw new InvalidArgumentError('It is not a folder.');
}

function directions(paths: string[], { host, port, address, isFollowing }: Served): string {
  const login = [process.env.USER, hostname()].filter(Boolean).join('@');
  return [
    printable(`${isFollowing ? 'Following' : 'Serving'} ${paths.join(', ')} at`),
    `  ${address}`,
    'From another computer, run this there first:',
    printable(`  ssh -L ${port}:${host}:${port} -N ${login}`),
    'Whoever has the address can read the trace. Ctrl-C stops the server.',
  ].join('\n');
}

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('show the app in a browser, here or through an SSH tunnel')
    .argument('<trace...>', 'traces to open as one run, or a folder of logs that are still being written')
    .addOption(rankOption())
    .option('--port <number>', 'the port on 127.0.0.1; 0 picks a free one', parsePort, 0)
    .addOption(repeatable('--compare <trace>', 'offer this trace in the Compare tab', existingPath))
    .addOption(
      repeatable('--source <dir>', 'show source files from here, in place of the working folder', existingFolder),
    );
  withAcceptingOptions(command).action((paths: string[], { rank, ...options }: ServeOptions & RankOption) =>
    withChosenRanks(paths, rank, (chosen) =>
      withProgress(async (work, { stopBar }) => {
        // The other commands start sooner without the HTTP libraries.
        const { serve } = await import('../../serve/server.ts');
        const served = await serve(chosen, options, work);
        stopBar();
        console.log(directions(paths, served));
        // Signals go on ending the process cleanly for as long as this is pending.
        await new Promise(() => {});
      }),
    ),
  );
}
