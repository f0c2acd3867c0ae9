import { BrowserWindow, nativeTheme } from 'electron';
import { builtFile } from '../service/paths.ts';
import type { Command } from '../renderer/host.ts';
import { CHANNELS } from './channels.ts';
import type { RequestHandlers } from './ipc.ts';
import { PAGE_URL, pageSession } from './page-session.ts';
import { requestHandlers, type MenuRequests } from './requests.ts';
import { changeSettings, settings, settingsEvents } from './settings.ts';
import { sessions } from './sessions.ts';
import { WindowContent } from './window-content.ts';

/** A native window, with the page and the trace in it. */
export class AppWindow {
  readonly window = new BrowserWindow({
    ...settings().windowSize,
    minWidth: 860,
    minHeight: 560,
    title: 'Memlane',
    icon: builtFile('icon.png'),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#111318' : '#f5f6f8',
    webPreferences: {
      preload: builtFile('preload.cjs'),
      session: pageSession(),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
      webgl: false,
    },
  });
  readonly content: WindowContent;
  readonly requests: RequestHandlers & MenuRequests;

  constructor(onChange: () => void) {
    const { window } = this;
    const publish = () => {
      if (window.isDestroyed()) return;
      window.setTitle([this.content.title, 'Memlane'].filter(Boolean).join(' – '));
      // A page that is being replaced would show the new state for an instant.
      if (!window.webContents.isLoading()) window.webContents.send(CHANNELS.state, this.content.state);
      onChange();
    };
    this.content = new WindowContent(window, publish);
    this.requests = requestHandlers(window, this.content);

    settingsEvents.on('change', publish);
    window.webContents.on('did-stop-loading', () => {
      publish();
      if (this.content.isEmpty) sessions.prepare();
    });
    window.on('page-title-updated', (event) => event.preventDefault());
    window.on('close', (event) => this.#onClose(event));
    window.on('closed', () => {
      settingsEvents.off('change', publish);
      this.content.clear();
    });
    window.webContents.on('render-process-gone', (_event, { reason }) => {
      if (reason === 'crashed' || reason === 'oom') this.#recoverPage(reason);
    });
    void window.loadURL(PAGE_URL);
  }

  #onClose(event: Electron.Event): void {
    const { width, height } = this.window.getNormalBounds();
    changeSettings({ windowSize: { width, height } });
    if (!this.content.isBusy) return;
    event.preventDefault();
    void this.content.mayReplace().then((agreed) => agreed && this.window.destroy());
  }

  #recovered = false;

  /** Only once, since a page that crashes on loading would do so for ever. */
  #recoverPage(reason: string): void {
    if (this.#recovered) return;
    this.#recovered = true;
    this.content.update({ notice: { tone: 'error', text: `The view stopped (${reason}) and was loaded again.` } });
    this.window.webContents.reload();
  }

  sendCommand(command: Command): void {
    this.window.webContents.send(CHANNELS.command, command);
  }
}
