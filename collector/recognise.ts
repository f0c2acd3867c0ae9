import type { Format, Input } from './format.ts';
import { FORMATS } from './formats/index.ts';

/** More than any marker's length, so that one is found across two chunks. */
const MARKER_OVERLAP = 256;

/** The format that a file's content shows, whatever its name. */
export async function recognise(input: Input): Promise<Format | undefined> {
  return FORMATS.find((format) => format.recognises(input)) ?? (isText(input) ? findMarker(input) : undefined);
}

/** A log may hold a stray NUL; binary data holds many such bytes. */
function isText({ head }: Input): boolean {
  const start = head.subarray(0, 4096);
  return start.filter((byte) => byte < 8).length <= start.length / 100;
}

async function findMarker(input: Input): Promise<Format | undefined> {
  let text = '';
  for await (const chunk of input.chunks()) {
    text = text.slice(-MARKER_OVERLAP) + chunk.toString('latin1');
    const format = FORMATS.find(({ marker }) => marker?.test(text));
    if (format) return format;
  }
}

/** Files that people bring in the belief that they are traces, and what to bring instead. */
const LOOKALIKES: [RegExp, string][] = [
  [
    /^PK.{28}[^/]*\/(?:data\.pkl|\.format_version|version)/s,
    'a torch.save archive, not a snapshot; write one with torch.cuda.memory._dump_snapshot',
  ],
  [/^PK[^ -~]{2}/, 'a zip archive; unpack it first'],
  [/^.{257}ustar/s, 'a tar archive; unpack it first'],
  [/^(?:BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd)/, 'compressed with bzip2, xz or zstd; unpack it first'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer; fetch the real file with git lfs pull'],
  [
    /^(?:\([dl]p\d+\n|[}\]]q[^ -~][(X}]|c[\w.]+\n[\w.]+\n[(p])/,
    'a pickle of protocol 0 or 1; only protocols 2 to 5 are read',
  ],
  [/^NVIDIA Tegra Profiler Report/, 'an Nsight Systems report; convert it with nsys export --type sqlite'],
  [/^(?:\xff\xfe|\xfe\xff)/, 'UTF-16 text; save it as UTF-8'],
];

/** Why a file that no format recognises cannot be read. */
export function describeForeign({ head }: Input): string {
  if (head.length === 0) return 'the file is empty';
  const start = head.toString('latin1', 0, 1024);
  return (
    LOOKALIKES.find(([pattern]) => pattern.test(start))?.[1] ??
    `not a trace that Memlane reads; it takes ${FORMATS.map(({ name }) => name).join(', ')}`
  );
}
