// Starts the built `memlane serve` on loopback, and talks to it as a page does.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { afterAll } from 'vitest';
import { WebSocket, type ClientOptions } from 'ws';
import { remoteAnswerers } from '../../db/queries/remote/answer.ts';
import type { ServedState } from '../../renderer/served/requests.ts';
import { ROOT } from '../support/needs.ts';
import { temporaryFolder } from '../support/traces.ts';

const started: ChildProcess[] = [];
afterAll(() => started.forEach((child) => child.kill()));

export interface Server {
  address: URL;
  printed: string;
  child: ChildProcess;
  /** Its temporary folder. */
  temporary: string;
}

/** Rejects with the exit status and stderr if it does not start. */
export function startServer(args: string[], { cwd = ROOT, env = {} } = {}): Promise<Server> {
  const temporary = temporaryFolder();
  const child = spawn(process.execPath, [path.join(ROOT, 'dist/cli.js'), 'serve', ...args], {
    cwd,
    env: { ...process.env, TMPDIR: temporary, ...env },
  });
  started.push(child);
  return new Promise((resolve, reject) => {
    let stderr = '';
    child.stderr.on('data', (text) => (stderr += text));
    child.on('close', (status) => reject(new Error(`${status} ${stderr}`)));
    child.stdout.setEncoding('utf8').once('data', (printed: string) => {
      resolve({ address: new URL(/http:\S+/.exec(printed)![0]), printed, child, temporary });
    });
  });
}

export async function openTab({ address }: Pick<Server, 'address'>, options?: ClientOptions, search = address.search) {
  const socket = new WebSocket(`ws://${address.host}/socket${search}`, options);
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  let state: ServedState;
  socket.on('message', (data) => {
    const message = JSON.parse(String(data));
    if (message.state) state = message.state;
    else if ('error' in message) waiting.get(message.id)!.reject(new Error(message.error));
    else waiting.get(message.id)!.resolve(message.value);
  });
  await once(socket, 'message');

  function ask(name: string, ...args: unknown[]) {
    waiting.set(waiting.size + 1, Promise.withResolvers());
    socket.send(JSON.stringify({ id: waiting.size, name, args }));
    return waiting.get(waiting.size)!.promise;
  }
  const { source, insights } = remoteAnswerers((query) => ask('query', state.trace!.id, query));
  const sql = async (query: string) => (await source.sql({ query, maxRows: 1000 })).rows;
  return { socket, state: () => state, ask, source, insights, sql };
}

export type Tab = Awaited<ReturnType<typeof openTab>>;
