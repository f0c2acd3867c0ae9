// The only files that the server has.
import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import { builtFile } from '../service/paths.ts';

const FILE_TYPES = { 'served.js': 'text/javascript', 'served.css': 'text/css' };

const read = (name: string) => readFileSync(builtFile('renderer', name), 'utf8');

/** They are read once, so an upgrade cannot pair a new page with this server. */
export function pageRoutes(token: string): Hono {
  const page = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <title>Memlane</title>
    <link rel="icon" href="data:image/svg+xml,${encodeURIComponent(read('icon.svg'))}" />
    <link rel="stylesheet" href="served.css?token=${token}" />
    <script type="module" src="served.js?token=${token}"></script>
  </head>
  <body>
    <div id="root"></div>
  </body>
</html>
`;
  const routes = new Hono().get('/', (context) => context.html(page));
  for (const [name, type] of Object.entries(FILE_TYPES)) {
    const text = read(name);
    routes.get(`/${name}`, (context) => context.body(text, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }
  return routes;
}
