/** The pattern of a size as allocators print it: "512 bytes", "2.00GiB", "3072 KB". */
export const PRINTED_SIZE = String.raw`\d{1,20}(?:\.\d{1,6})? ?(?:[KMGTP]i?B|bytes|B)\b`;

/** Their units are binary, even where they read "MB". Undefined for no text, or for a size that no card has. */
export function printedBytes(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const bytes = Math.round(parseFloat(text) * 1024 ** ' KMGTP'.indexOf(/[KMGTP]/.exec(text)?.[0] ?? ' '));
  return bytes < 2 ** 50 ? bytes : undefined;
}
