import { create } from 'zustand';
import { applyTheme } from '../state/theme.ts';
import { bridge, type WindowState } from './bridge.ts';

/** A copy of what the main process holds for this window. */
export const useWindowState = create(() => ({}) as WindowState);

function show(state: WindowState): void {
  applyTheme(state.theme);
  useWindowState.setState(state, true);
}

export async function connectWindowState(): Promise<void> {
  bridge.onState(show);
  show(await bridge.state());
}
