// The tab's socket. Tunnels drop, so it connects again by itself and repeats the requests that had no answer.
import { create } from 'zustand';
import type { ServedRequests, ServedState, ServerMessage } from './requests.ts';

const RETRY_MS = 1500;

export const useServer = create<{ state: ServedState | null; lost: boolean }>(() => ({ state: null, lost: false }));

interface Unanswered {
  message: string;
  /** An upload belongs to its socket. */
  repeatable: boolean;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

const unanswered = new Map<number, Unanswered>();
let socket: WebSocket | undefined;
let lastId = 0;

function receive(message: ServerMessage): void {
  if ('state' in message) return useServer.setState({ state: message.state, lost: false });
  const request = unanswered.get(message.id);
  unanswered.delete(message.id);
  if ('error' in message) request?.reject(new Error(message.error));
  else request?.resolve(message.value);
}

export function connect(): void {
  const address = new URL(`socket${location.search}`, location.href);
  address.protocol = address.protocol.replace('http', 'ws');
  const opened = (socket = new WebSocket(address));
  opened.addEventListener('open', () => unanswered.forEach(({ message }) => opened.send(message)));
  opened.addEventListener('message', ({ data }) => receive(JSON.parse(data)));
  opened.addEventListener('close', () => {
    useServer.setState({ lost: true });
    for (const [id, { repeatable }] of unanswered) if (!repeatable) receive({ id, error: 'The connection was lost.' });
    setTimeout(connect, RETRY_MS);
  });
}

export function ask<Name extends keyof ServedRequests>(
  name: Name,
  ...args: Parameters<ServedRequests[Name]>
): Promise<ReturnType<ServedRequests[Name]>> {
  const id = ++lastId;
  const message = JSON.stringify({ id, name, args });
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
  return new Promise((resolve, reject) =>
    unanswered.set(id, { message, repeatable: name !== 'upload', resolve, reject }),
  );
}
