// The view as the fragment of the page's address. A link may come from anyone, so what does not fit the trace is dropped.
import type { BlockFilter, TimeWindow } from '../../db/queries/trace-source.ts';
import type { Trace } from './context.ts';
import { deviceKey, hasHistory } from './devices.ts';
import { isZoomed, type CallSite, type WorkspaceState } from './store.ts';
import { TABS } from './tabs.ts';

interface Part {
  /** Undefined, or empty, where there is nothing to say. */
  write(state: WorkspaceState): string | number | null | undefined;
  /** The text is empty if the address does not have it. */
  read(text: string, trace: Trace): Partial<WorkspaceState> | void;
}

const list = (text: string): string[] => text.split(',').filter(Boolean);
const count = (text: string): number | undefined => (/^\d{1,16}$/.test(text) ? Number(text) : undefined);
const someOrNone = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
const writeRange = ({ from, to }: TimeWindow): string => `${Math.round(from)}-${Math.round(to)}`;

function readRange(text: string): TimeWindow | undefined {
  const [from, to] = text.split('-').map(count);
  return from !== undefined && to !== undefined && from < to ? { from, to } : undefined;
}

function choice<Key extends keyof WorkspaceState>(key: Key, values: (WorkspaceState[Key] & string)[]): Part {
  return {
    write: (state) => state[key] as string,
    read: (text) => (values.some((value) => value === text) ? { [key]: text } : {}),
  };
}

/** Row keys, with a minus before those that are off. */
const switches = (key: 'toggled' | 'hidden'): Part => ({
  write: (state) =>
    Object.entries(state[key])
      .map(([row, on]) => (on ? row : `-${row}`))
      .join(),
  read: (text) => ({ [key]: Object.fromEntries(list(text).map((row) => [row.replace(/^-/, ''), row[0] !== '-'])) }),
});

function filterPart<Key extends keyof BlockFilter>(
  key: Key,
  read: (text: string, trace: Trace) => BlockFilter[Key],
): Part {
  return {
    write: ({ filter }) => filter[key]?.toString(),
    read: (text, trace) => trace.store.getState().setFilter({ [key]: read(text, trace) }),
  };
}

function readCallSite(text: string): CallSite | null {
  try {
    const site = JSON.parse(text) as CallSite;
    const { stacks, ...names } = site;
    const fits = stacks.every(Number.isSafeInteger) && Object.values(names).every((name) => typeof name === 'string');
    return fits && 'key' in names && 'name' in names ? site : null;
  } catch {
    return null;
  }
}

/** They are read in this order. */
const PARTS: Record<string, Part> = {
  tab: choice(
    'tab',
    TABS.map(({ id }) => id),
  ),
  finding: {
    write: ({ finding }) => finding,
    read: (text, { findings }) =>
      findings.some(({ id }) => id === count(text)) ? { finding: Number(text), question: null } : {},
  },
  question: {
    write: ({ question }) => question,
    read: (text, { ledger }) =>
      ledger.unseen.some(({ id }) => id === count(text)) ? { question: Number(text), finding: null } : {},
  },
  idle: {
    write: ({ foldIdle }) => (foldIdle ? undefined : 'shown'),
    read: (text, { store }) => store.getState().setFoldIdle(text !== 'shown'),
  },
  window: {
    write: (state) => (isZoomed(state) ? writeRange(state.window) : undefined),
    read: (text, { store }) => store.getState().setWindow(readRange(text) ?? { from: 0, to: Number.MAX_VALUE }),
  },
  bytes: {
    write: ({ laneBytes }) =>
      Object.entries(laneBytes)
        .flatMap(([lane, bytes]) => (bytes ? `${lane}:${writeRange(bytes)}` : []))
        .join(),
    read(text, { store }) {
      store.setState({ laneBytes: {} });
      for (const [lane = '', bytes = ''] of list(text).map((entry) => entry.split(':'))) {
        if (count(lane)) store.getState().setLaneBytes(Number(lane), readRange(bytes) ?? null);
      }
    },
  },
  device: {
    write: ({ device }) => device && deviceKey(device),
    read: (text, { overview, store }) =>
      store.getState().setInstant(
        null,
        overview.devices.find((device) => deviceKey(device) === text),
      ),
  },
  instant: {
    write: ({ instant }) => instant,
    read: (text, { overview }) => ({
      instant: count(text) === undefined ? null : Math.min(Number(text), overview.duration),
    }),
  },
  select: {
    write: ({ selection }) => selection && `${selection.type}:${selection.id}`,
    read(text, { store }) {
      const [type, id = ''] = text.split(':');
      const fits = (type === 'block' || type === 'operation') && Number.isSafeInteger(count(id));
      store.getState().select(fits ? { type, id: Number(id) } : null);
    },
  },
  site: {
    write: ({ callSite }) => callSite && JSON.stringify(callSite),
    read: (text) => ({ callSite: readCallSite(text) }),
  },
  find: filterPart('stackText', (text) => text || undefined),
  min: filterPart('minSize', count),
  max: filterPart('maxSize', count),
  kinds: filterPart('registrations', (text, { overview }) =>
    someOrNone(overview.registrations.filter((kind) => list(text).includes(kind))),
  ),
  streams: filterPart('streams', (text, { overview }) =>
    someOrNone(overview.streams.map(({ id }) => id).filter((id) => list(text).includes(String(id)))),
  ),
  open: switches('toggled'),
  hide: switches('hidden'),
  pin: { write: ({ pinned }) => pinned.join(), read: (text) => ({ pinned: [...new Set(list(text))] }) },
  curve: {
    write: ({ stacking }) => stacking,
    read: (text, { overview }) => ({
      stacking: hasHistory(overview) && (text === 'site' || text === 'role') ? text : null,
    }),
  },
  colour: choice('colouring', ['registration', 'pool', 'stack', 'age']),
  memory: choice('memoryView', ['flame', 'addresses', 'blocks']),
  libraries: {
    write: ({ foldLibraries }) => (foldLibraries ? undefined : 'shown'),
    read: (text) => ({ foldLibraries: text !== 'shown' }),
  },
};

/** Without the `#`. */
export function writeAddress(state: WorkspaceState): string {
  const parts = Object.entries(PARTS).map(([name, { write }]) => [name, String(write(state) ?? '')]);
  const encoded = new URLSearchParams(parts.filter(([, text]) => text)).toString();
  return encoded.replace(/%3A|%2C/g, decodeURIComponent);
}

/** An address without a tab is none of ours, and changes nothing. */
export function readAddress(fragment: string, trace: Trace): void {
  const parts = new URLSearchParams(fragment.replace(/^#/, ''));
  if (!parts.has('tab')) return;
  for (const [name, { read }] of Object.entries(PARTS)) trace.store.setState(read(parts.get(name) ?? '', trace) ?? {});
}
