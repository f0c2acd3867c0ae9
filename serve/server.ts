import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { serve as listen, upgradeWebSocket } from '@hono/node-server';
import { Hono } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { WebSocketServer } from 'ws';
import type { WorkOptions } from '../service/progress.ts';
import { checkAcceptingFiles } from '../service/sessions/accepting-files.ts';
import { CONTENT_POLICY } from '../service/sessions/content-policy.ts';
import type { AcceptingFiles } from '../service/sessions/messages.ts';
import { SharedTrace } from '../service/sessions/shared-trace.ts';
import { guard } from './guard.ts';
import { pageRoutes } from './page.ts';
import { sessions } from './sessions.ts';
import { socketEvents } from './socket.ts';
import { Tab, type Offers } from './tab.ts';

const LOOPBACK = '127.0.0.1';
const TOKEN_BYTES = 24;
const MAX_MESSAGE_BYTES = 64 << 20;
/** Each may start three processes, on a host that others use too. */
const MAX_TABS = 32;

export interface ServeOptions extends AcceptingFiles, Offers {
  /** 0 for any that is free. */
  port: number;
}

export interface Served {
  host: string;
  port: number;
  /** With the token. */
  address: string;
  isFollowing: boolean;
}

function createApp(token: string, trace: SharedTrace, offers: Offers, sockets: WebSocketServer): Hono {
  return new Hono()
    .use(secureHeaders({ strictTransportSecurity: false }), guard(token))
    .get(
      '/socket',
      async (context, next) => (sockets.clients.size < MAX_TABS ? next() : context.text('Too many tabs.\n', 503)),
      upgradeWebSocket(() => socketEvents((showState) => new Tab(trace, offers, showState))),
    )
    .use(compress(), (context, next) => {
      context.header('Content-Security-Policy', `${CONTENT_POLICY}; connect-src 'self'`);
      context.header('Cache-Control', 'no-store');
      return next();
    })
    .route('/', pageRoutes(token));
}

function explainRefusal(port: number, error: NodeJS.ErrnoException): Error {
  const cause = error.code === 'EADDRINUSE' ? 'it is in use' : (error.code ?? error.message);
  return new Error(`cannot listen on port ${port}: ${cause}; --port 0 picks a free one`, { cause: error });
}

/** Resolves once the trace can be shown. The server then runs until the process ends. */
export async function serve(paths: string[], options: ServeOptions, { onProgress }: WorkOptions = {}): Promise<Served> {
  const accepting = { suppressions: options.suppressions, baseline: options.baseline };
  await checkAcceptingFiles(accepting);
  const token = randomBytes(TOKEN_BYTES).toString('hex');
  const trace = new SharedTrace(sessions, paths, accepting);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES, perMessageDeflate: true });
  const { fetch } = createApp(token, trace, options, sockets);

  // A port that is taken shows before a long import.
  const server = listen({ fetch, hostname: LOOPBACK, port: options.port, websocket: { server: sockets } });
  await once(server, 'listening').catch((error) => Promise.reject(explainRefusal(options.port, error)));
  try {
    await trace.open(onProgress);
  } catch (error) {
    server.close();
    throw error;
  }
  const { port } = server.address() as AddressInfo;
  return {
    host: LOOPBACK,
    port,
    address: `http://${LOOPBACK}:${port}/?token=${token}`,
    isFollowing: trace.isFollowing,
  };
}
