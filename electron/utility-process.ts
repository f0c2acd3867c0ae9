// The program of each process that sessions.ts starts.
import { serveTrace } from '../service/sessions/trace-service.ts';

serveTrace({
  post: (message) => process.parentPort.postMessage(message),
  on: (listener) => process.parentPort.on('message', ({ data }) => listener(data)),
});
