import { applyTheme, type Theme } from '../state/theme.ts';

const KEY = 'memlane-theme';

export function setTheme(theme: Theme): void {
  applyTheme(theme);
  localStorage.setItem(KEY, theme);
}

export function restoreTheme(): void {
  try {
    applyTheme((localStorage.getItem(KEY) as Theme | null) ?? 'system');
  } catch {
    // A browser that blocks storage shows the system's theme.
  }
}
