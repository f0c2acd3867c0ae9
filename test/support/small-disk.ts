import { spawnSync } from 'node:child_process';

/** A command under which `script` finds about a megabyte of room in `folder`. What it leaves there may not last. */
export function withSmallDisk(folder: string, script: string): [string, string[]] {
  const mount = `mount -t tmpfs -o size=1200k none ${folder}`;
  // Where namespaces are forbidden, a limit on file size takes the same path through the agent.
  return spawnSync('unshare', ['-rm', 'sh', '-c', mount]).status === 0
    ? ['unshare', ['-rm', 'sh', '-c', `${mount} && ${script}`]]
    : ['bash', ['-c', `ulimit -f 600 && ${script}`]];
}
