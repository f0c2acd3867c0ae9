import { ChevronDown, ChevronUp, CircleStop, Radio, Save } from 'lucide-react';
import { useLayoutEffect, useRef, useState } from 'react';
import { Badge, type Tone } from '../ui/Badge.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { baseName } from '../ui/format.ts';
import { EmptyState } from '../ui/states.tsx';
import { bridge, type Recording } from './bridge.ts';

function statusOf({ kind, phase, exitStatus }: Recording): [Tone, string] {
  if (phase === 'running') return kind === 'command' ? ['error', '● Recording'] : ['advice', '● Following'];
  if (phase === 'stopping') return ['warning', 'Stopping…'];
  if (exitStatus === null) return ['neutral', 'Ended'];
  return exitStatus === 0 ? ['ok', 'Finished'] : ['warning', `Exited with status ${exitStatus}`];
}

/** Keeps to the newest line, unless the user has scrolled up. */
function Output({ text }: { text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={element}
      role="log"
      aria-label="Program output"
      tabIndex={0}
      onScroll={({ currentTarget: box }) => (atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8)}
    >
      {text || <span className="muted">The program has printed nothing.</span>}
    </pre>
  );
}

export function RecordingPanel({ recording, hasTrace }: { recording: Recording; hasTrace: boolean }) {
  const [showsOutput, setShowsOutput] = useState(true);
  const { kind, phase, subject, savedAs } = recording;
  const [tone, status] = statusOf(recording);
  return (
    <section className="shell-recording" aria-label="Recording">
      <div className="shell-row">
        <Badge tone={tone}>{status}</Badge>
        <code className="ellipsis spacer" title={subject}>
          {subject}
        </code>
        {savedAs && <span className="muted ellipsis">Saved as {baseName(savedAs)}</span>}
        {phase === 'running' && (
          <Button icon={CircleStop} onClick={() => bridge.stopRecording()}>
            Stop
          </Button>
        )}
        {phase === 'ended' && hasTrace && (
          <Button icon={Save} variant={savedAs ? 'plain' : 'primary'} onClick={() => bridge.saveTrace()}>
            Save…
          </Button>
        )}
        {kind === 'command' && (
          <IconButton
            icon={showsOutput ? ChevronDown : ChevronUp}
            label={showsOutput ? 'Hide output' : 'Show output'}
            onClick={() => setShowsOutput(!showsOutput)}
          />
        )}
      </div>
      {kind === 'command' && showsOutput && <Output text={recording.output} />}
    </section>
  );
}

export function WaitingForEvents({ recording: { kind, phase } }: { recording: Recording }) {
  const reason =
    kind === 'command'
      ? 'The timeline appears when the program first uses the GPU.'
      : 'The timeline appears when a log does. On the GPU host, run `memlane-run -o FOLDER -- COMMAND` with this folder.';
  if (phase !== 'ended') return <EmptyState icon={Radio} title="Waiting for events" reason={reason} />;
  return (
    <EmptyState
      title="Nothing was recorded"
      reason={kind === 'command' ? 'The output below says why.' : 'No log appeared in this folder.'}
    >
      <Button onClick={() => bridge.closeTrace()}>Back to start</Button>
    </EmptyState>
  );
}
