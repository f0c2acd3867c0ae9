// How requests travel between a tab and the server. One socket carries them all, so its end cancels them.
import type { WSEvents } from 'hono/ws';
import * as z from 'zod/mini';
import type { ServedRequests, ServedState, ServerMessage } from '../renderer/served/requests.ts';
import {
  answerRequest,
  locationSchema,
  stripOptionsSchema,
  type ArgumentSchemas,
} from '../service/sessions/answer-request.ts';
import { querySchema } from '../service/sessions/query-arguments.ts';
import type { Tab } from './tab.ts';

const POLICY_VIOLATION = 1008;

const none = z.tuple([]);
const fileName = z.string().check(z.regex(/^(?!\.\.?$)[^/\\\0]{1,255}$/));

const ARGUMENTS: ArgumentSchemas<ServedRequests> = {
  query: z.tuple([z.int(), querySchema]),
  readSource: z.tuple([locationSchema]),
  exportReport: z.tuple([stripOptionsSchema]),
  profileOffered: z.tuple([z.int()]),
  startUpload: none,
  upload: z.tuple([fileName, z.string()]),
  profileUploaded: none,
  stopFollowing: none,
};

const requestSchema = z.object({ id: z.int(), name: z.string(), args: z.unknown() });

function parseRequest(data: unknown) {
  try {
    return requestSchema.parse(JSON.parse(data as string));
  } catch {
    return null;
  }
}

export function socketEvents(openTab: (showState: (state: ServedState) => void) => Tab): WSEvents {
  let tab: Tab;
  let send: (message: ServerMessage) => void;
  return {
    onOpen(_event, socket) {
      send = (message) => socket.send(JSON.stringify(message), { compress: true });
      tab = openTab((state) => send({ state }));
    },
    async onMessage({ data }, socket) {
      const request = parseRequest(data);
      if (!request) return socket.close(POLICY_VIOLATION, 'Not a request.');
      send({ id: request.id, ...(await answerRequest<ServedRequests>(ARGUMENTS, tab, request.name, request.args)) });
    },
    onClose: () => tab.close(),
  };
}
