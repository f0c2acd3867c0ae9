// The theme's colours as plain values, for canvases and for images that leave the page.
import { useShownTheme } from '../state/theme.ts';

const TOKENS = [
  'surface',
  'surface-sunken',
  'surface-hover',
  'border',
  'border-strong',
  'text',
  'text-muted',
  'text-faint',
  'accent',
  'error',
  'warning',
  'ok',
  'on-series',
  'series-other',
  'level-curve',
  'level-pending',
  'level-reserved',
  'level-out-of-pool',
  'earlier',
  'earlier-soft',
  'later',
  'later-soft',
] as const;

const SERIES_COUNT = 9;

export interface Palette extends Record<(typeof TOKENS)[number], string> {
  series: string[];
  font: string;
  monoFont: string;
}

function readPalette(): Palette {
  // A custom property reads back as its `light-dark()` text; only an element's colour is resolved.
  const probe = document.body.appendChild(document.createElement('span'));
  const style = getComputedStyle(probe);
  const resolve = (token: string) => {
    probe.style.color = `var(--${token})`;
    return style.color;
  };
  const palette = {
    ...Object.fromEntries(TOKENS.map((token) => [token, resolve(token)])),
    series: Array.from({ length: SERIES_COUNT }, (_, index) => resolve(`series-${index + 1}`)),
    font: style.getPropertyValue('--font'),
    monoFont: style.getPropertyValue('--font-mono'),
  } as Palette;
  probe.remove();
  return palette;
}

const palettes: { light?: Palette; dark?: Palette } = {};

const paletteOf = (theme: 'light' | 'dark'): Palette => (palettes[theme] ??= readPalette());

export const usePalette = (): Palette => paletteOf(useShownTheme());
