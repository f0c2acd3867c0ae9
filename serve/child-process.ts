// The program of each process that sessions.ts starts.
import { honourNohup } from '../service/record/launch.ts';
import { serveTrace } from '../service/sessions/trace-service.ts';

honourNohup();
serveTrace({
  post: (message) => process.send!(message),
  on: (listener) => process.on('message', listener),
});
process.on('disconnect', () => process.exit());
