// The app's sessions, whose work runs in utility processes so that the main process never waits.
import { utilityProcess } from 'electron';
import { builtFile } from '../service/paths.ts';
import { Sessions } from '../service/sessions/sessions.ts';

export const sessions = new Sessions((env) => {
  const child = utilityProcess.fork(builtFile('trace-service.js'), [], { serviceName: 'Memlane trace', env });
  const forceKill = () => {
    try {
      if (child.pid) process.kill(child.pid, 'SIGKILL');
    } catch {
      // It has already gone.
    }
  };
  return {
    post: (message) => child.postMessage(message),
    on: (listener) => child.on('message', listener),
    exitStatus: new Promise((resolve) => child.once('exit', resolve)),
    kill() {
      if (child.pid) forceKill();
      else child.once('spawn', forceKill);
    },
  };
});
