// The server's sessions, whose work runs in child processes so that it never keeps a page waiting.
import { fork, type ChildProcess, type Serializable } from 'node:child_process';
import { builtFile } from '../service/paths.ts';
import { Sessions } from '../service/sessions/sessions.ts';

const running = new Set<ChildProcess>();

// They have to stop writing before their scratch folders are removed.
process.prependOnceListener('exit', () => running.forEach((child) => child.kill('SIGKILL')));

export const sessions = new Sessions((env) => {
  const child = fork(builtFile('serve-process.js'), {
    env,
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', env.MEMLANE_DEBUG ? 'inherit' : 'ignore', 'ipc'],
  });
  running.add(child);
  const exitStatus = new Promise<number | null>((resolve) =>
    child.on('exit', resolve).on('error', () => resolve(null)),
  );
  void exitStatus.then(() => running.delete(child));
  return {
    post: (message) => child.send(message as Serializable),
    on: (listener) => child.on('message', listener),
    exitStatus,
    kill: () => void child.kill('SIGKILL'),
  };
});
