import { statSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { split } from 'shlex';
import { MASK, maskSecrets } from '../../analysis/secrets.ts';
import { startRecording, type Recording as Program } from '../record/start-recording.ts';
import type { RecordRequest } from './messages.ts';

export type { Program };

const MAX_OUTPUT_CHARACTERS = 64_000;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const SHELL_OPERATOR = /^(?:\|\|?|&&?|;|<|\d?>.*)$/;
const QUOTED = /(["'])(.*?)\1/gs;

function words(line: string): string[] {
  try {
    return split(line);
  } catch {
    throw new Error('The command ends inside a quote, or with a backslash.');
  }
}

/** Splits a command line into its words and the `NAME=value` settings before them. */
export function parseCommandLine(line: string): { command: string[]; env: Record<string, string> } {
  const command = words(line);
  const operator = line
    .replace(QUOTED, '_')
    .split(/\s+/)
    .find((word) => SHELL_OPERATOR.test(word));
  if (operator) throw new Error(`The \`${operator}\` needs a shell. Write the command as \`sh -c '…'\`.`);
  const env: Record<string, string> = {};
  for (let match; (match = ASSIGNMENT.exec(command[0] ?? '')); command.shift()) env[match[1]!] = match[2]!;
  if (command.length === 0) throw new Error('Give a command to run.');
  return { command, env };
}

/** A request as it may be stored. */
export const withoutSecrets = (request: RecordRequest): RecordRequest => ({
  ...request,
  command: maskSecrets(request.command),
});

export function startProgram(
  request: Omit<RecordRequest, 'ranks'>,
  logDir: string,
  onOutput: (text: string) => void,
): Program {
  const { command, folder: cwd, ...fields } = request;
  const options = Object.fromEntries(Object.entries(fields).filter(([, value]) => String(value).trim() !== ''));
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no folder ${cwd}.`);
  if (command.includes(MASK)) throw new Error(`Secrets are not remembered. Type yours in place of \`${MASK}\`.`);
  return startRecording({ ...options, ...parseCommandLine(command), logDir, cwd, onOutput });
}

/** The end of a program's output as a terminal would leave it: progress bars keep only their last state. */
export function shownOutput(printed: string): string {
  return stripVTControlCharacters(printed)
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

export const appendOutput = (printed: string, more: string): string => (printed + more).slice(-MAX_OUTPUT_CHARACTERS);
