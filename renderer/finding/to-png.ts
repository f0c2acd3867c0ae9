import type { ReactElement } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';

const PIXEL_DENSITY = 2;

/** Draws an element that renders one `<svg>` with a width and a height. */
export async function toPng(picture: ReactElement): Promise<Blob> {
  const holder = document.createElement('div');
  const root = createRoot(holder);
  flushSync(() => root.render(picture));
  const markup = new XMLSerializer().serializeToString(holder.firstChild!);
  root.unmount();

  const image = new Image();
  // XML has no way to write control characters, and a trace's names may hold some.
  image.src = `data:image/svg+xml,${encodeURIComponent(markup.toWellFormed().replace(/\p{Cc}/gu, ' '))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PIXEL_DENSITY, image.height * PIXEL_DENSITY);
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export function download(name: string, blob: Blob): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
