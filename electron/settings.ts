import { EventEmitter } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { app } from 'electron';
import * as z from 'zod/mini';
import { withoutSecrets } from '../service/sessions/recorded-program.ts';

const MAX_RECENT = 8;

const limit = z._default(z.string(), '');

export const themeSchema = z.enum(['system', 'light', 'dark']);
export const recordRequestSchema = z.object({
  command: z.string(),
  folder: z.string(),
  deep: z._default(z.boolean(), false),
  racecheck: z.boolean(),
  paused: z._default(z.boolean(), false),
  startAfter: limit,
  duration: limit,
  maxSize: limit,
  keepLast: limit,
  ranks: limit,
});

// An app that was started from the desktop may be in the root folder.
const startingFolder = process.cwd() === '/' ? homedir() : process.cwd();

const settingsSchema = z.object({
  theme: z.catch(themeSchema, 'system'),
  /** An editor's name, or null for the first that is installed. */
  editor: z.catch(z.nullable(z.string()), null),
  recent: z.catch(z.array(z.array(z.string()).check(z.minLength(1))), []),
  lastRecordRequest: z.catch(
    recordRequestSchema,
    recordRequestSchema.parse({ command: '', folder: startingFolder, racecheck: false }),
  ),
  windowSize: z.catch(z.object({ width: z.int(), height: z.int() }), { width: 1360, height: 860 }),
});
export type Settings = z.infer<typeof settingsSchema>;

export const settingsEvents = new EventEmitter<{ change: [] }>().setMaxListeners(0);

const settingsFile = () => path.join(app.getPath('userData'), 'settings.json');

function load(): Settings {
  try {
    const stored = settingsSchema.parse(JSON.parse(readFileSync(settingsFile(), 'utf8')));
    // Release 0.1.0 stored the command as it was typed.
    return { ...stored, lastRecordRequest: withoutSecrets(stored.lastRecordRequest) };
  } catch {
    return settingsSchema.parse({});
  }
}

let current: Settings | undefined;

export function settings(): Settings {
  return (current ??= load());
}

export function changeSettings(change: Partial<Settings>): void {
  current = { ...settings(), ...change };
  try {
    mkdirSync(path.dirname(settingsFile()), { recursive: true });
    writeFileSync(settingsFile(), JSON.stringify(current, null, 2));
  } catch {
    // With a full or read-only home folder, settings last until the app quits.
  }
  settingsEvents.emit('change');
}

export function rememberRecent(paths: string[]): void {
  const others = settings().recent.filter((entry) => entry.join('\0') !== paths.join('\0'));
  changeSettings({ recent: [paths, ...others].slice(0, MAX_RECENT) });
  if (paths.length === 1) app.addRecentDocument(paths[0]!);
}
