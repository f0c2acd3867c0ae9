// Launchers merge the output of several processes into one log, and put a label before each line.

/** The process behind some of a log's lines. Lines with the same labels share one object. */
export interface Writer {
  /** Empty for lines without a label. */
  label: string;
  rank: number | null;
  pid: number | null;
  host: string | null;
}

/** It knows the rank in the whole job. */
const PYTORCH = /^\[rank(?<jobRank>\d{1,6})\]: ?/;
/** vLLM's are alike. */
const RAY = /^\([\w.-]{0,100} ?(?:rank=(?<jobRank>\d{1,6}) )?pid=(?<pid>\d{1,9})(?:, ip=(?<host>[\da-f.:]{1,45}))?\) ?/;

const LABELS = [
  // Slurm's srun --label.
  /^ {0,6}(?<rank>\d{1,6}):(?: |$)/,
  PYTORCH,
  // torchrun --tee.
  /^\[[a-z_]{1,40}(?<rank>\d{1,6})\]: ?/,
  // Open MPI's --tag-output.
  /^\[[\w.@-]{1,100},(?<rank>\d{1,6})\] ?<std(?:out|err)>: ?/,
  // MPICH's and Intel MPI's -l.
  /^\[(?<rank>\d{1,6})\](?: |$)/,
  RAY,
  // kubectl logs --prefix.
  /^\[pod\/(?<host>[\w.-]{1,253})\/[\w.-]{1,63}\](?: |$)/,
  // docker compose.
  /^(?<host>[a-z][\w.-]{0,100}[-_]\d{1,4}) +\|(?: |$)/,
  // pdsh, which DeepSpeed uses. Only a digit tells a host from a word such as "warning".
  /^(?<host>(?=[\w.-]{0,100}\d)[a-z][a-z\d.-]{0,100}|\d{1,3}(?:\.\d{1,3}){3}):(?: |$)/,
];

/** What CI services and container runtimes put before everything else. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]{8,20}(?:Z|[+-]\d\d:\d\d) (?:std(?:out|err) F )?/;
/** Any other time, or a progress bar that had not ended its line. Only an unmistakable label counts after these. */
const CLUTTER = /^\[?\d[\d/:.,TZ +-]{7,40}\]? ?(?=[[(])|^[^|]{0,200}\d%\|[^|]{0,400}\| [^\]]{0,400}\]/;
/** One launcher may start another. */
const MAX_LABELS = 4;

export const UNLABELLED: Writer = { label: '', rank: null, pid: null, host: null };

function withoutClutter(line: string): string {
  const rest = line.replace(CLUTTER, '');
  return rest !== line && (PYTORCH.test(rest) || RAY.test(rest)) ? rest : line;
}

function firstLabel(text: string): RegExpExecArray | undefined {
  for (const pattern of LABELS) {
    const match = pattern.exec(text);
    if (match) return match;
  }
}

function writerOf(label: string, matches: RegExpExecArray[]): Writer {
  const all = (name: string) => matches.flatMap(({ groups }) => groups?.[name] ?? []);
  // Beneath a host's or another launcher's label, a number counts only within that.
  const rank = all('jobRank')[0] ?? (matches.length === 1 ? all('rank')[0] : undefined);
  const [pid] = all('pid');
  return { label, rank: rank ? Number(rank) : null, pid: pid ? Number(pid) : null, host: all('host')[0] ?? null };
}

/** The writers of one log. */
export class Writers {
  private readonly known = new Map<string, Writer>();

  /** A line without its labels, and who wrote it. */
  split(line: string): [text: string, writer: Writer] {
    let text = withoutClutter(line.replace(TIMESTAMP, ''));
    const matches: RegExpExecArray[] = [];
    for (let match; matches.length < MAX_LABELS && (match = firstLabel(text)); text = text.slice(match[0].length)) {
      matches.push(match);
    }
    if (matches.length === 0) return [text, UNLABELLED];
    // A process's two output streams are one writer.
    const label = matches.map(([found]) => found.replace(/<std\w+>|[:|] ?$/g, '').trim()).join(' ');
    if (!this.known.has(label)) this.known.set(label, writerOf(label, matches));
    return [text, this.known.get(label)!];
  }
}
