import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge } from '../renderer/shell/requests.ts';
import type { Reply } from '../service/sessions/messages.ts';
import { CHANNELS, type PreloadRequests } from './channels.ts';

function request<Name extends keyof PreloadRequests>(name: Name) {
  return async (...args: Parameters<PreloadRequests[Name]>) => {
    const reply: Reply = await ipcRenderer.invoke(CHANNELS.request, name, args);
    if ('error' in reply) throw new Error(reply.error);
    return reply.value as ReturnType<PreloadRequests[Name]>;
  };
}

function subscription<Value>(channel: string) {
  return (listener: (value: Value) => void) => {
    // The event would hand the page the raw IPC object.
    const withoutEvent = (_event: unknown, value: Value) => listener(value);
    ipcRenderer.on(channel, withoutEvent);
    return () => void ipcRenderer.off(channel, withoutEvent);
  };
}

const bridge: Bridge = {
  state: request('state'),
  query: request('query'),
  chooseTrace: request('chooseTrace'),
  openRecent: request('openRecent'),
  openExample: request('openExample'),
  cancelOpening: request('cancelOpening'),
  closeTrace: request('closeTrace'),
  saveTrace: request('saveTrace'),
  exportReport: request('exportReport'),
  pickComparison: request('pickComparison'),
  chooseWorkingFolder: request('chooseWorkingFolder'),
  record: request('record'),
  followLogFolder: request('followLogFolder'),
  stopRecording: request('stopRecording'),
  openInEditor: request('openInEditor'),
  saveImage: request('saveImage'),
  setTheme: request('setTheme'),
  showDialog: request('showDialog'),
  dismissNotice: request('dismissNotice'),
  async openDropped(files) {
    const paths = files.map((file) => webUtils.getPathForFile(file)).filter(Boolean);
    if (paths.length > 0) await request('openPaths')(paths);
  },
  onState: subscription(CHANNELS.state),
  onCommand: subscription(CHANNELS.command),
};

contextBridge.exposeInMainWorld('memlane', bridge);
