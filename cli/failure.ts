// How a command fails: one line on stderr, and status 2.
import { fstatSync, writeFileSync } from 'node:fs';
import { asInputError } from '../collector/input-file.ts';
import { printable } from './output.ts';

export const BAD_INPUT = 2;

let hasFailed = false;

/** Only the first failure is told, and no verdict that comes later changes the status. */
export function fail(error: unknown): void {
  if (hasFailed) return;
  hasFailed = true;
  const cause = error instanceof Error ? error.message : String(error);
  console.error(process.env.MEMLANE_DEBUG ? error : `memlane: ${printable(cause)}`);
  process.once('exit', () => (process.exitCode = BAD_INPUT));
}

/** Makes output that did not arrive whole a failure. */
export function watchOutput(): void {
  const { stdout, stderr } = process;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may close the pipe early.
    if (error.code !== 'EPIPE') fail(asInputError('standard output', error));
  });
  // There is nowhere left to say this, and it must not stop a recording from being saved.
  stderr.on('error', () => {});
  if (!fstatSync(stdout.fd).isFile()) return;
  // Node's own stream ignores a short write, which is how a disk that fills up first shows.
  stdout._write = (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(stdout.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
