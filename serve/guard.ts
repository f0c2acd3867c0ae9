// Who gets an answer. Loopback is open to every user of the host, and to every site that their browsers show.
import type { MiddlewareHandler } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';

/** Any port will do, since a tunnel may begin at another. Any other name may be a site's, pointed at loopback. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?$/i;

/** The token is never a cookie, which a browser would send to every other port of the host as well. */
export function guard(token: string): MiddlewareHandler {
  return async (context, next) => {
    const { host = '', origin } = context.req.header();
    if (!LOOPBACK_HOST.test(host)) return context.text('Memlane answers only at 127.0.0.1 or localhost.\n', 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.text('Memlane answers only its own page.\n', 403);
    if (!(await timingSafeEqual(token, context.req.query('token') ?? '')))
      return context.text('Open the whole address that memlane serve printed. Its token is new at each start.\n', 403);
    return next();
  };
}
