import { Option, type Command } from 'commander';

/** An option that may be given several times. Its value is a list. */
export const repeatable = (flags: string, description: string, parse = (value: string) => value): Option =>
  new Option(flags, `${description}; repeatable`)
    .argParser((value, earlier: string[]) => [...new Set([...earlier, parse(value)])])
    .default([], 'none');

/** For the commands that show the app. Their options then hold `AcceptingFiles`. */
export const withAcceptingOptions = (command: Command): Command =>
  command
    .addOption(repeatable('--suppressions <file>', 'set aside the findings and open questions that this file accepts'))
    .addOption(repeatable('--baseline <file>', 'mark those that are in this earlier output of check --json'));
