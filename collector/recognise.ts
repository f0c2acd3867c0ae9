import { basename } from 'node:path';
import type { Format, Input } from './format.ts';
import { FORMATS } from './formats/index.ts';
import { unpackedName } from './packing/index.ts';

/** More than any marker's length, so that one is found across two chunks. */
const MARKER_OVERLAP = 256;

/** The formats that a file's content shows, whatever its name. A log may hold the output of several tools. */
export async function recognise(input: Input): Promise<Format[]> {
  const format = FORMATS.find((each) => each.recognises(input));
  if (format && !format.marker) return [format];
  const marked = isText(input) ? await findMarkers(input) : new Set();
  return FORMATS.filter((each) => each === format || marked.has(each));
}

/** A log may hold a stray NUL; binary data holds many such bytes. */
function isText({ head }: Input): boolean {
  const start = head.subarray(0, 4096);
  return start.filter((byte) => byte < 8).length <= start.length / 100;
}

async function findMarkers(input: Input): Promise<Set<Format>> {
  const found = new Set<Format>();
  let text = '';
  for await (const chunk of input.chunks()) {
    text = text.slice(-MARKER_OVERLAP) + chunk.toString('latin1');
    for (const format of FORMATS) if (!found.has(format) && format.marker?.test(text)) found.add(format);
  }
  return found;
}

/** The format whose files are usually named like this one. */
export function formatByName(path: string): Format | undefined {
  const name = unpackedName(basename(path));
  return FORMATS.find(({ fileNames }) => fileNames?.test(name));
}

/** Files that people bring in the belief that they are traces, and what to bring instead. */
const LOOKALIKES: [RegExp, string][] = [
  [
    /^PK.{28}[^/]*\/(?:data\.pkl|\.format_version|version)/s,
    'a torch.save archive, not a snapshot; write one with torch.cuda.memory._dump_snapshot',
  ],
  [/^PK[^ -~]{2}/, 'a zip archive; unpack it first'],
  [/^.{257}ustar/s, 'a tar archive; unpack it first'],
  [/^BZh\d1AY/, 'compressed with bzip2; unpack it first'],
  // eslint-disable-next-line no-control-regex
  [/^\x04"M\x18/, 'compressed with LZ4; unpack it first'],
  // eslint-disable-next-line no-control-regex
  [/^(?:\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd)/, 'compressed twice; unpack it first'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer; fetch the real file with git lfs pull'],
  [
    /^(?:\([dl]p\d+\n|[}\]]q[^ -~][(X}]|c[\w.]+\n[\w.]+\n[(p])/,
    'a pickle of protocol 0 or 1; only protocols 2 to 5 are read',
  ],
  [/^NVIDIA Tegra Profiler Report/, 'an Nsight Systems report; convert it with nsys export --type sqlite'],
  [/^(?:\xff\xfe|\xfe\xff)/, 'UTF-16 text; save it as UTF-8'],
  [
    /^\[\s*\[\s*\d{16}(?:\s*,\s*\d{16}){4}/,
    "a memory timeline's sums; give export_memory_timeline a name that ends in .raw.json.gz",
  ],
];

export function lookalike({ head }: Input): string | undefined {
  const start = head.toString('latin1', 0, 1024);
  return LOOKALIKES.find(([pattern]) => pattern.test(start))?.[1];
}

/** Why a file that no format recognises cannot be read. */
export function describeForeign(input: Input): string {
  if (input.head.length === 0) return 'the file is empty';
  const named = formatByName(input.path);
  const cause = named ? `damaged, or no ${named.name} despite its name` : undefined;
  return (
    lookalike(input) ??
    cause ??
    `not a trace that Memlane reads; it takes ${FORMATS.map(({ name }) => name).join(', ')}`
  );
}
