import { Radio } from 'lucide-react';
import { memo, useEffect, useMemo, useState, type ReactNode } from 'react';
import type { Profile } from '../../db/queries/insights/insights.ts';
import { remoteAnswerers } from '../../db/queries/remote/answer.ts';
import type { StripOptions } from '../../service/sessions/messages.ts';
import { download } from '../finding/to-png.ts';
import type { Host } from '../host.ts';
import { ExportDialog } from '../shell/ExportDialog.tsx';
import { Notice } from '../shell/Notice.tsx';
import type { NoticeText } from '../shell/requests.ts';
import '../shell/shell.css';
import { Badge } from '../ui/Badge.tsx';
import { Button } from '../ui/Button.tsx';
import { baseName } from '../ui/format.ts';
import { EmptyState, ErrorBoundary, Loading } from '../ui/states.tsx';
import { toError } from '../ui/useQuery.ts';
import { Workspace } from '../Workspace.tsx';
import { CompareDialog } from './CompareDialog.tsx';
import { ask, useServer } from './connection.ts';
import type { ServedState } from './requests.ts';
import './served.css';
import { SourceDialog } from './SourceDialog.tsx';
import { setTheme } from './stored-theme.ts';

const LOST =
  'The server does not answer; trying again. Check that `memlane serve` and the tunnel still run, with few other tabs. After a restart it has a new address.';

function createHost(showDialog: (dialog: ReactNode) => void, showNotice: (notice: NoticeText) => void): Host {
  const close = () => showDialog(null);

  async function exportReport(options: StripOptions) {
    close();
    showNotice({ tone: 'busy', text: 'Making the report…' });
    try {
      const { html, omitted } = await ask('exportReport', options);
      const title = options.stripPaths ? 'report' : baseName(useServer.getState().state?.trace?.title ?? '');
      const name = `${
        title
          .replace(/\.\w+$/, '')
          .replace(/[^\p{L}\p{N}.-]+/gu, '_')
          .slice(0, 100) || 'report'
      }.html`;
      download(name, new Blob([html], { type: 'text/html' }));
      showNotice({ tone: 'ok', text: [`Downloaded ${name}.`, ...omitted].join(' ') });
    } catch (thrown) {
      showNotice({ tone: 'error', text: toError(thrown).message });
    }
  }

  return {
    openSource: (location) => showDialog(<SourceDialog {...location} onClose={close} />),
    exportReport: () => showDialog(<ExportDialog onExport={exportReport} onCancel={close} />),
    pickComparison: () =>
      new Promise<Profile | null>((resolve) => showDialog(<CompareDialog onDone={resolve} />)).finally(close),
    setTheme,
  };
}

const ServedTrace = memo(function ServedTrace({ id, revision, host }: { id: number; revision: number; host: Host }) {
  const answerers = useMemo(() => remoteAnswerers((query) => ask('query', id, query)), [id]);
  return <Workspace {...answerers} host={host} revision={revision} />;
});

function NoTrace({ state }: { state: ServedState | null }) {
  if (!state) return <Loading label="Connecting…" />;
  if (!state.following) return <EmptyState title="There is no trace to show" reason={state.problem ?? ''} />;
  const reason = 'The timeline appears when the recorded program first uses the GPU.';
  return <EmptyState icon={Radio} title="Waiting for events" reason={reason} />;
}

function FollowingBar({ logs, canStop }: { logs: string; canStop: boolean }) {
  return (
    <section className="shell-recording" aria-label="Recording">
      <div className="shell-row">
        <Badge tone="advice">● Following</Badge>
        <code className="ellipsis spacer" title={logs}>
          {logs}
        </code>
        {canStop && (
          <Button title="Reads the logs as they are now. The program goes on." onClick={() => ask('stopFollowing')}>
            Stop following
          </Button>
        )}
      </div>
    </section>
  );
}

/** The app in a browser tab. */
export function ServedApp() {
  const { state, lost } = useServer();
  const [dialog, setDialog] = useState<ReactNode>(null);
  const [notice, setNotice] = useState<NoticeText | null>(null);
  const [dismissed, setDismissed] = useState<string | null>(null);
  const [host] = useState(() => createHost(setDialog, setNotice));
  const { trace, following, problem } = state ?? {};
  useEffect(() => void (document.title = [trace?.title, 'Memlane'].filter(Boolean).join(' – ')), [trace?.title]);

  function shownNotice() {
    if (lost) return <Notice tone="error" text={LOST} />;
    if (notice) return <Notice {...notice} onDismiss={() => setNotice(null)} />;
    const isNews = problem && problem !== dismissed && (trace || following);
    return isNews && <Notice tone="error" text={problem} onDismiss={() => setDismissed(problem)} />;
  }

  return (
    <div className="shell">
      <div className="shell-content">
        <ErrorBoundary key={trace?.id}>
          {trace ? <ServedTrace id={trace.id} revision={trace.revision} host={host} /> : <NoTrace state={state} />}
        </ErrorBoundary>
        {shownNotice()}
      </div>
      {following && <FollowingBar logs={following} canStop={Boolean(trace)} />}
      {dialog}
    </div>
  );
}
