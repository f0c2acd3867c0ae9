import { createBirpc } from 'birpc';
import { createRoot } from 'react-dom/client';
import { remoteAnswerers, type Answerers } from '../../db/queries/remote/answer.ts';
import { routeQueries, type QueryWorker } from '../../db/queries/remote/router.ts';
import '../theme.css';
import { ErrorState } from '../ui/states.tsx';
import { toError } from '../ui/useQuery.ts';
import { Workspace } from '../Workspace.tsx';
import { readPart } from './parts.ts';
import type { ReportContent, ReportService } from './worker.ts';

function startWorker(script: string, content: ReportContent): QueryWorker {
  const worker = new Worker(script);
  const call = createBirpc<ReportService>(
    {},
    {
      post: (message) => worker.postMessage(message),
      on: (listener) => worker.addEventListener('message', ({ data }) => listener(data)),
      timeout: -1,
    },
  );
  worker.addEventListener('error', ({ message }) =>
    call.$close(new Error(message ?? 'The browser refused to run a worker.')),
  );
  const loaded = call.load(content);
  return {
    ask: (query) => loaded.then(() => call.ask(query)),
    kill(reason) {
      call.$close(reason);
      worker.terminate();
    },
    get alive() {
      return !call.$closed;
    },
  };
}

async function connect(): Promise<Answerers> {
  const [worker, sqlite, database, insights] = await Promise.all([
    readPart('worker').arrayBuffer(),
    readPart('sqlite').arrayBuffer(),
    readPart('database').arrayBuffer(),
    readPart('insights').json(),
  ]);
  const script = URL.createObjectURL(new Blob([worker], { type: 'text/javascript' }));
  return remoteAnswerers(routeQueries(() => startWorker(script, { sqlite, database, insights })));
}

const root = createRoot(document.getElementById('root')!);
try {
  const [answerers, comparison] = await Promise.all([connect(), readPart('comparison').json()]);
  root.render(<Workspace {...answerers} host={{ comparison }} />);
} catch (thrown) {
  root.render(<ErrorState title="This report could not be opened" error={toError(thrown)} />);
}
