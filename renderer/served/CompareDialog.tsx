import { FileUp, Server } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { Profile } from '../../db/queries/insights/insights.ts';
import { Dialog } from '../shell/Dialog.tsx';
import { Button } from '../ui/Button.tsx';
import { Prose } from '../ui/Prose.tsx';
import { toError } from '../ui/useQuery.ts';
import { ask, useServer } from './connection.ts';
import { uploadFiles } from './upload-files.ts';

/** Picks a second trace: one that the server offers, or one from this computer. */
export function CompareDialog({ onDone }: { onDone(peak: Profile | null): void }) {
  const offered = useServer(({ state }) => state?.comparisons) ?? [];
  const picker = useRef<HTMLInputElement>(null);
  const running = useRef<AbortController>(null);
  const [work, setWork] = useState<{ sent?: number } | null>(null);
  const [problem, setProblem] = useState<string>();
  useEffect(() => () => running.current?.abort(), []);

  async function choose(read: (signal: AbortSignal) => Promise<Profile>) {
    running.current = new AbortController();
    setProblem(undefined);
    setWork({});
    try {
      onDone(await read(running.current.signal));
    } catch (thrown) {
      setProblem(toError(thrown).message);
      setWork(null);
    }
  }

  const upload = (files: File[]) =>
    choose(async (signal) => {
      await uploadFiles(files, signal, (sent) => setWork({ sent }));
      setWork({});
      return ask('profileUploaded');
    });

  return (
    <Dialog title="Compare with another trace" onCancel={() => onDone(null)}>
      <div className="compare-choices">
        {offered.map((trace, index) => (
          <Button
            key={trace}
            icon={Server}
            title={trace}
            disabled={work !== null}
            onClick={() => choose(() => ask('profileOffered', index))}
          >
            <span className="ellipsis">{trace}</span>
          </Button>
        ))}
        <Button icon={FileUp} disabled={work !== null} onClick={() => picker.current?.click()}>
          Upload from this computer…
        </Button>
      </div>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) void upload([...target.files]);
          // Or the same file could not be chosen again.
          target.value = '';
        }}
      />
      {work && <progress aria-label="Progress" value={work.sent} />}
      <p className="muted">
        {work ? (
          work.sent === undefined ? (
            'Reading the trace…'
          ) : (
            'Uploading…'
          )
        ) : (
          <Prose text="For a trace on the host, start `memlane serve` with `--compare TRACE`." />
        )}
      </p>
      {problem && (
        <p className="shell-problem" role="alert">
          <Prose text={problem} />
        </p>
      )}
    </Dialog>
  );
}
