/** Bytes from "512", "4k", "1.5 MiB" or "2GB" (all binary); undefined for no text, NaN for anything else. */
export function parseSize(text: string): number | undefined {
  if (text.trim() === '') return undefined;
  const match = /^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?)?b?$/.exec(text.trim().toLowerCase());
  if (!match) return NaN;
  return Math.round(Number(match[1]) * 1024 ** (match[2] ? 'kmgt'.indexOf(match[2]) + 1 : 0));
}
