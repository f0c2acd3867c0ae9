import { sumOf } from '../../analysis/sum.ts';
import { ask } from './connection.ts';

const PIECE_BYTES = 2 << 20;

function toBase64(piece: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener('load', () => resolve((reader.result as string).split(',')[1] ?? ''));
    reader.addEventListener('error', () => reject(reader.error));
    reader.readAsDataURL(piece);
  });
}

/** `onProgress` gets the share that has been sent. */
export async function uploadFiles(
  files: File[],
  signal: AbortSignal,
  onProgress: (sent: number) => void,
): Promise<void> {
  const total = sumOf(files, ({ size }) => size);
  let sent = 0;
  await ask('startUpload');
  for (const file of files) {
    // An empty file is sent too, so that the error can name it.
    for (let start = 0; start === 0 || start < file.size; start += PIECE_BYTES) {
      const piece = file.slice(start, start + PIECE_BYTES);
      const base64 = await toBase64(piece);
      signal.throwIfAborted();
      await ask('upload', file.name, base64);
      onProgress((sent += piece.size) / (total || 1));
    }
  }
}
