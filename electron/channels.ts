// How requests travel between a window's page and the main process.
import type { Requests } from '../renderer/shell/requests.ts';

/** Only the preload script can make this request, from files that the user dropped. */
export interface PreloadRequests extends Requests {
  openPaths(paths: string[]): void;
}

export const CHANNELS = { request: 'memlane:request', state: 'memlane:state', command: 'memlane:command' } as const;
