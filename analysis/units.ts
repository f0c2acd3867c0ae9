const BYTE_UNITS = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

/** "512 B", "16 MiB", "5.86 GiB". */
export function formatBytes(bytes: number): string {
  // What would round to 1024 of one unit is 1 of the next.
  const power = Math.min(Math.floor(Math.log2(Math.abs(bytes) * (1024 / 1023.5) || 1) / 10), BYTE_UNITS.length);
  if (power <= 0) return `${Math.round(bytes)} B`;
  const scaled = bytes / 1024 ** power;
  const digits = Math.abs(scaled) >= 1000 ? 4 : 3;
  return `${Number(scaled.toPrecision(digits))} ${BYTE_UNITS[power - 1]}`;
}

export function formatAddress(address: bigint): string {
  return `0x${address.toString(16)}`;
}

/** Reads "24GiB", "1.5 GB", "512M" or "4096". `GB` is decimal; `GiB` and a bare `G` are binary. So does memlane-run. */
export function parseBytes(text: string): number {
  const [, digits, prefix, suffix] =
    /^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?b)?|b)?$/.exec(text.trim().toLowerCase()) ?? [];
  const power = prefix ? 'kmgt'.indexOf(prefix) + 1 : 0;
  const bytes = Math.round(Number(digits) * (suffix === 'b' ? 1000 : 1024) ** power);
  if (!(bytes < 2 ** 62)) throw new Error(`"${text}" is not a size: write it like 512MiB or 24GiB`);
  return bytes;
}

/** The sizes that a text stands for: one, or all that `formatBytes` prints as it. Throws as `parseBytes` does. */
export function sizesShownAs(text: string): { least: number; most: number } {
  // The side panel prints "16 MiB (16,777,216 B)".
  const plain = (/\((.+)\)\s*$/.exec(text)?.[1] ?? text).replace(/(?<=\d),(?=\d{3}\b)/g, '');
  const bytes = parseBytes(plain);
  const isShownSo = (size: number) =>
    formatBytes(size).replace(' ', '').toLowerCase() === plain.replace(/\s/g, '').toLowerCase();
  if (!isShownSo(bytes)) return { least: bytes, most: bytes };
  const edge = (sign: number) => {
    let size = bytes;
    for (let step = 2 ** Math.floor(Math.log2(bytes)); step >= 1; step /= 2) {
      if (isShownSo(size + sign * step)) size += sign * step;
    }
    return size;
  };
  return { least: edge(-1), most: edge(1) };
}

export const formatCount = (count: number): string => count.toLocaleString('en-US');

/** "1 block", "2,048 blocks". */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

/** "+64 MiB", "-512 B". */
export const formatChange = (bytes: number): string => `${bytes > 0 ? '+' : ''}${formatBytes(bytes)}`;

/** A file without its folders. A trace may come from any system, so both separators count. */
export const baseName = (file: string): string => file.replace(/^.*[\\/](?=[^\\/])/s, '');
