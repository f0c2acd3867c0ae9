// The browser session that every window uses: it can load the app's own files and nothing else.
import { readFile } from 'node:fs/promises';
import { app, protocol, session, type Session } from 'electron';
import { builtFile } from '../service/paths.ts';
import { CONTENT_POLICY } from '../service/sessions/content-policy.ts';

const ORIGIN = 'memlane://app';
export const PAGE_URL = `${ORIGIN}/index.html`;

const FILES = new Map([
  [PAGE_URL, 'text/html; charset=utf-8'],
  [`${ORIGIN}/app.js`, 'text/javascript; charset=utf-8'],
  [`${ORIGIN}/app.css`, 'text/css; charset=utf-8'],
]);

/** The only permission that a page has. It cannot read the clipboard. */
const COPYING = 'clipboard-sanitized-write';

async function serve({ url }: Request): Promise<Response> {
  const type = FILES.get(url.split('#')[0]!);
  if (!type) return new Response(null, { status: 404 });
  return new Response(await readFile(builtFile('renderer', new URL(url).pathname)), {
    headers: { 'Content-Type': type, 'Content-Security-Policy': CONTENT_POLICY, 'X-Content-Type-Options': 'nosniff' },
  });
}

/** Has to run before the app is ready. */
export function confinePages(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: 'memlane', privileges: { standard: true, secure: true } }]);
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-frame-navigate', (event) => event.preventDefault());
    contents.on('will-attach-webview', (event) => event.preventDefault());
  });
}

/** Kept in memory, so that it stores nothing of a trace and several copies of the app can run at once. */
export function pageSession(): Session {
  return session.fromPartition('pages');
}

export function setUpPageSession(): void {
  const pages = pageSession();
  pages.protocol.handle('memlane', serve);
  pages.setPermissionRequestHandler((_contents, permission, answer) => answer(permission === COPYING));
  pages.setPermissionCheckHandler((_contents, permission) => permission === COPYING);
  pages.webRequest.onBeforeRequest(({ url }, answer) =>
    answer({ cancel: !/^(memlane|blob|data|devtools):/.test(url) }),
  );
  pages.on('will-download', (event) => event.preventDefault());
  // The spell checker would fetch its dictionaries from the network.
  for (const each of [pages, session.defaultSession]) each.setSpellCheckerLanguages([]);
}
