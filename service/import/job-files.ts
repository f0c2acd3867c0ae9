// What is known of a job's files before they are read.
import { readdir, realpath } from 'node:fs/promises';
import path from 'node:path';
import { hasMagic, parseHeader } from '../../collector/agent-log/header.ts';
import { pytorchSnapshotFormat } from '../../collector/formats/pytorch-snapshot/format.ts';
import { InputError } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import { rankInPath } from '../../collector/path-hints.ts';
import { formatByName } from '../../collector/recognise.ts';
import type { UnreadFile } from '../../db/job.ts';
import { isDatabase } from './database-input.ts';

export interface JobFile {
  path: string;
  size: number;
  isDatabase: boolean;
  isLog: boolean;
  rank: number | null;
  /** Its content cannot name another rank. */
  rankIsCertain: boolean;
}

/** HOST-PID-RUN.mlog, where RUN is shared by the processes of one `memlane-run`. */
const RUN_OF_LOG = /-\d+-([\da-f]{8})(?:-\d+)?\.mlog(?:\.(?!symbols|lookups|outcomes)\w+)?$/;

/** It keeps none of the file's bytes, so that many files take no room. A fault shows when the file is read. */
export async function describeFile(file: string): Promise<JobFile> {
  const rankIsCertain = formatByName(file) === pytorchSnapshotFormat;
  const byName = { path: file, size: 0, isDatabase: false, isLog: false, rank: rankInPath(file), rankIsCertain };
  try {
    const opened = await InputFile.open(file);
    const inLog = hasMagic(opened.head) && {
      isLog: true,
      rank: parseHeader(file, opened.head).rank,
      rankIsCertain: true,
    };
    return { ...byName, size: opened.size, isDatabase: isDatabase(opened), ...inLog };
  } catch (error) {
    if (error instanceof InputError) return byName;
    throw error;
  }
}

/** Null unless the fault lies in the file or its symbols, and the file is meant as a trace. */
export function asDamaged({ path: file, rank }: JobFile, fault: string): UnreadFile | null {
  if (!fault.startsWith(file) || (rank === null && !formatByName(file))) return null;
  const isOwn = fault.startsWith(`${file}: `);
  return {
    file,
    rank,
    damage: isOwn ? fault.slice(file.length + 2) : fault.slice(file.length - path.basename(file).length),
  };
}

/** Logs of the inputs' runs that lie beside them. They show ranks of which a log without the world size cannot tell. */
export async function logsLeftOut(inputs: readonly string[]): Promise<UnreadFile[]> {
  const runOf = (file: string) => RUN_OF_LOG.exec(file)?.[1];
  const logs = await Promise.all(inputs.filter(runOf).map((file) => realpath(file)));
  const [given, runs] = [new Set(logs), new Set(logs.map(runOf))];
  const leftOut: UnreadFile[] = [];
  for (const folder of new Set(logs.map((file) => path.dirname(file)))) {
    for (const name of await readdir(folder).catch(() => [])) {
      if (!runOf(name) || !runs.has(runOf(name)) || given.has(path.join(folder, name))) continue;
      const { rank } = await describeFile(path.join(folder, name));
      if (rank !== null) leftOut.push({ file: name, rank, damage: null });
    }
  }
  return leftOut;
}
