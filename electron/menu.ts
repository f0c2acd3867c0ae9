import path from 'node:path';
import { app, Menu, type MenuItemConstructorOptions as Item } from 'electron';
import type { Command } from '../renderer/host.ts';
import { TABS } from '../renderer/state/tabs.ts';
import { NO_ACCEPTING_FILES } from '../service/sessions/accepting-files.ts';
import type { AppWindow } from './app-window.ts';
import { EDITORS } from './editor.ts';
import { changeSettings, settings } from './settings.ts';

export interface MenuContext {
  /** The window that the menu acts on; a new one if none is open. */
  window(): AppWindow;
  /** That window if it shows nothing, else a new one. */
  emptyWindow(): AppWindow;
  newWindow(): void;
  hasTrace: boolean;
  /** It has loaded a suppression file or a baseline. */
  accepts: boolean;
}

const MAC = process.platform === 'darwin';
const SEPARATOR: Item = { type: 'separator' };

function fileMenu({ window, emptyWindow, newWindow, hasTrace, accepts }: MenuContext): Item[] {
  const { recent } = settings();
  const recentItems = recent.map((paths, index): Item => {
    const label = paths.length > 1 ? `${path.dirname(paths[0]!)} (${paths.length} files)` : paths[0]!;
    // A single ampersand would mark a mnemonic.
    return { label: label.replaceAll('&', '&&'), click: () => window().requests.openRecent(index) };
  });
  const clearRecent = () => {
    changeSettings({ recent: [] });
    app.clearRecentDocuments();
  };
  return [
    { id: 'open', label: '&Open…', accelerator: 'CmdOrCtrl+O', click: () => window().requests.chooseTrace('files') },
    {
      id: 'open-folder',
      label: 'Open &Folder…',
      accelerator: 'CmdOrCtrl+Shift+O',
      click: () => window().requests.chooseTrace('folder'),
    },
    {
      id: 'recent',
      label: 'Open &Recent',
      enabled: recent.length > 0,
      submenu: [...recentItems, SEPARATOR, { id: 'clear-recent', label: 'Clear', click: clearRecent }],
    },
    SEPARATOR,
    {
      id: 'record',
      label: 'Re&cord…',
      accelerator: 'CmdOrCtrl+R',
      click: () => emptyWindow().requests.showDialog('record'),
    },
    { id: 'follow', label: 'Follow a &Log Folder…', click: () => window().requests.followLogFolder() },
    SEPARATOR,
    {
      id: 'load-suppressions',
      label: 'Load Su&ppressions…',
      enabled: hasTrace,
      click: () => window().requests.loadAccepting('suppressions'),
    },
    {
      id: 'load-baseline',
      label: 'Load &Baseline…',
      enabled: hasTrace,
      click: () => window().requests.loadAccepting('baseline'),
    },
    {
      id: 'unload-accepting',
      label: '&Unload Suppressions and Baseline',
      enabled: accepts,
      click: () => window().requests.accept(NO_ACCEPTING_FILES),
    },
    SEPARATOR,
    {
      id: 'save',
      label: '&Save As…',
      accelerator: 'CmdOrCtrl+S',
      enabled: hasTrace,
      click: () => window().requests.saveTrace(),
    },
    {
      id: 'export',
      label: '&Export Report…',
      accelerator: 'CmdOrCtrl+E',
      enabled: hasTrace,
      click: () => window().requests.showDialog('export'),
    },
    SEPARATOR,
    { id: 'new-window', label: '&New Window', accelerator: 'CmdOrCtrl+N', click: newWindow },
    {
      id: 'close-trace',
      label: 'Close &Trace',
      accelerator: 'CmdOrCtrl+Shift+W',
      enabled: hasTrace,
      click: () => window().requests.closeTrace(),
    },
    { role: 'close' },
    ...(MAC ? [] : [{ role: 'quit' } as const]),
  ];
}

function preferenceMenus(): Item[] {
  const { theme, editor } = settings();
  const themes = [
    ['system', 'Same as System'],
    ['light', 'Light'],
    ['dark', 'Dark'],
  ] as const;
  return [
    {
      label: '&Theme',
      submenu: themes.map(([id, label]) => ({
        id: `theme-${id}`,
        label,
        type: 'radio',
        checked: theme === id,
        click: () => changeSettings({ theme: id }),
      })),
    },
    {
      label: 'Edit&or',
      submenu: [null, ...EDITORS.map(({ name }) => name)].map((name) => ({
        label: name ?? 'First One Installed',
        type: 'radio',
        checked: editor === name,
        click: () => changeSettings({ editor: name }),
      })),
    },
  ];
}

export function setMenu(context: MenuContext): void {
  const command = (id: Command, label: string, keys: string): Item => ({
    id,
    label,
    accelerator: `CmdOrCtrl+${keys}`,
    enabled: context.hasTrace,
    click: () => context.window().sendCommand(id),
  });
  const editRoles = ['undo', 'redo', 'cut', 'copy', 'paste', 'selectAll'] as const;
  const template: Item[] = [
    ...(MAC ? [{ role: 'appMenu' } as const] : []),
    { label: '&File', submenu: fileMenu(context) },
    {
      label: '&Edit',
      submenu: [...editRoles.map((role) => ({ role })), SEPARATOR, command('find', '&Filter Blocks', 'F')],
    },
    {
      label: '&View',
      submenu: [
        ...TABS.map(({ id, label }, index) => command(`show-${id}`, label, `${index + 1}`)),
        SEPARATOR,
        ...preferenceMenus(),
        SEPARATOR,
        { role: 'zoomIn', label: 'Larger Text', accelerator: 'CmdOrCtrl+Alt+=' },
        { role: 'zoomOut', label: 'Smaller Text', accelerator: 'CmdOrCtrl+Alt+-' },
        { role: 'resetZoom', label: 'Normal Text', accelerator: 'CmdOrCtrl+Alt+0' },
        { role: 'togglefullscreen' },
      ],
    },
    {
      label: '&Go',
      submenu: [
        command('next-finding', '&Next Finding', ']'),
        command('previous-finding', '&Previous Finding', '['),
        command('go-to-peak', 'Pea&k', 'P'),
        SEPARATOR,
        command('zoom-in', 'Zoom &In', '='),
        command('zoom-out', 'Zoom &Out', '-'),
        command('zoom-selection', 'Zoom to &Selection', 'J'),
        command('zoom-fit', '&Whole Trace', '0'),
      ],
    },
    ...(MAC ? [{ role: 'windowMenu' } as const] : []),
    {
      role: 'help',
      label: '&Help',
      submenu: [command('show-keys', '&Keyboard Shortcuts', '/'), ...(MAC ? [] : [{ role: 'about' } as const])],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
