import { ErrorBoundary } from '../ui/states.tsx';
import { bridge } from './bridge.ts';
import { DropZone } from './DropZone.tsx';
import { ExportDialog } from './ExportDialog.tsx';
import { Notice } from './Notice.tsx';
import { OpeningDialog } from './OpeningDialog.tsx';
import { RecordDialog } from './RecordDialog.tsx';
import { RecordingPanel, WaitingForEvents } from './RecordingPanel.tsx';
import './shell.css';
import { StartPage } from './StartPage.tsx';
import { TracePage } from './TracePage.tsx';
import { useWindowState } from './window-state.ts';

export function App() {
  const { trace, recording, opening, dialog, notice } = useWindowState();
  const withoutTrace = recording ? <WaitingForEvents recording={recording} /> : <StartPage />;
  return (
    <DropZone>
      <div className="shell-content">
        <ErrorBoundary key={trace?.id}>{trace ? <TracePage {...trace} /> : withoutTrace}</ErrorBoundary>
        {notice && <Notice {...notice} onDismiss={bridge.dismissNotice} />}
      </div>
      {recording && <RecordingPanel recording={recording} hasTrace={trace !== null} />}
      {opening && <OpeningDialog {...opening} />}
      {dialog === 'record' && <RecordDialog />}
      {dialog === 'export' && <ExportDialog onExport={bridge.exportReport} onCancel={() => bridge.showDialog(null)} />}
    </DropZone>
  );
}
