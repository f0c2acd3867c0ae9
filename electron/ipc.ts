import { ipcMain, type IpcMainInvokeEvent } from 'electron';
import * as z from 'zod/mini';
import { CHANNELS, type PreloadRequests, type Reply } from './channels.ts';
import { PAGE_URL } from './page-session.ts';
import { recordRequestSchema, themeSchema } from './settings.ts';

export type RequestHandlers = {
  [Name in keyof PreloadRequests]: (
    ...args: Parameters<PreloadRequests[Name]>
  ) => ReturnType<PreloadRequests[Name]> | Promise<ReturnType<PreloadRequests[Name]>>;
};

const none = z.tuple([]);

const ARGUMENTS: { [Name in keyof PreloadRequests]: z.ZodMiniType<Parameters<PreloadRequests[Name]>> } = {
  state: none,
  query: z.tuple([
    z.int(),
    z.object({ target: z.enum(['source', 'insights']), method: z.string(), argument: z.optional(z.unknown()) }),
  ]),
  chooseTrace: z.tuple([z.enum(['files', 'folder'])]),
  openPaths: z.tuple([z.array(z.string()).check(z.minLength(1))]),
  openRecent: z.tuple([z.int()]),
  openExample: z.tuple([z.string()]),
  cancelOpening: none,
  closeTrace: none,
  saveTrace: none,
  exportReport: z.tuple([z.object({ stripPaths: z.boolean(), stripSource: z.boolean() })]),
  pickComparison: none,
  chooseWorkingFolder: none,
  record: z.tuple([recordRequestSchema]),
  followLogFolder: none,
  stopRecording: none,
  openInEditor: z.tuple([z.object({ file: z.string().check(z.maxLength(4096)), line: z.nullable(z.int()) })]),
  saveImage: z.tuple([z.object({ name: z.string(), png: z.instanceof(Uint8Array) })]),
  setTheme: z.tuple([themeSchema]),
  showDialog: z.tuple([z.nullable(z.enum(['record', 'export']))]),
  dismissNotice: none,
};

/** Answers requests from the top frame of the app's own page, in a window that `handlersFor` knows. */
export function answerRequests(handlersFor: (event: IpcMainInvokeEvent) => RequestHandlers | undefined): void {
  ipcMain.handle(CHANNELS.request, async (event, name: keyof PreloadRequests, args: unknown): Promise<Reply> => {
    const fromOwnPage = event.senderFrame === event.sender.mainFrame && event.senderFrame.url === PAGE_URL;
    const handlers = fromOwnPage ? handlersFor(event) : undefined;
    if (!handlers) return { error: 'Refused a request from an unknown page.' };
    const parsed = Object.hasOwn(ARGUMENTS, name) ? ARGUMENTS[name].safeParse(args) : undefined;
    if (!parsed?.success) return { error: 'Refused a malformed request.' };
    try {
      return { value: await Reflect.apply(handlers[name], handlers, parsed.data) };
    } catch (thrown) {
      return { error: thrown instanceof Error ? thrown.message : String(thrown) };
    }
  });
}
