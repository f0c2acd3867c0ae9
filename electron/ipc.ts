import { ipcMain, type IpcMainInvokeEvent } from 'electron';
import * as z from 'zod/mini';
import {
  answerRequest,
  locationSchema,
  stripOptionsSchema,
  type ArgumentSchemas,
  type Handlers,
} from '../service/sessions/answer-request.ts';
import { querySchema } from '../service/sessions/query-arguments.ts';
import { CHANNELS, type PreloadRequests } from './channels.ts';
import { PAGE_URL } from './page-session.ts';
import { recordRequestSchema, themeSchema } from './settings.ts';

export type RequestHandlers = Handlers<PreloadRequests>;

const none = z.tuple([]);

const ARGUMENTS: ArgumentSchemas<PreloadRequests> = {
  state: none,
  query: z.tuple([z.int(), querySchema]),
  chooseTrace: z.tuple([z.enum(['files', 'folder'])]),
  openPaths: z.tuple([z.array(z.string()).check(z.minLength(1))]),
  openRecent: z.tuple([z.int()]),
  openExample: z.tuple([z.string()]),
  cancelOpening: none,
  closeTrace: none,
  saveTrace: none,
  exportReport: z.tuple([stripOptionsSchema]),
  pickComparison: none,
  chooseWorkingFolder: none,
  record: z.tuple([recordRequestSchema]),
  followLogFolder: none,
  stopRecording: none,
  openInEditor: z.tuple([locationSchema]),
  saveImage: z.tuple([z.object({ name: z.string(), png: z.instanceof(Uint8Array) })]),
  setTheme: z.tuple([themeSchema]),
  showDialog: z.tuple([z.nullable(z.enum(['record', 'export']))]),
  dismissNotice: none,
};

/** Answers requests from the top frame of the app's own page, in a window that `handlersFor` knows. */
export function answerRequests(handlersFor: (event: IpcMainInvokeEvent) => RequestHandlers | undefined): void {
  ipcMain.handle(CHANNELS.request, (event, name: string, args: unknown) => {
    const fromOwnPage =
      event.senderFrame === event.sender.mainFrame && event.senderFrame.url.split('#')[0] === PAGE_URL;
    const handlers = fromOwnPage ? handlersFor(event) : undefined;
    if (!handlers) return { error: 'Refused a request from an unknown page.' };
    return answerRequest<PreloadRequests>(ARGUMENTS, handlers, name, args);
  });
}
