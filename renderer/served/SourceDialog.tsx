import { useEffect, useRef } from 'react';
import { Dialog } from '../shell/Dialog.tsx';
import '../ui/code.css';
import { CopyButton } from '../ui/CopyButton.tsx';
import { fullLocation, shortLocation } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { Answer } from '../ui/states.tsx';
import { useQuery } from '../ui/useQuery.ts';
import { ask } from './connection.ts';
import type { SourceText } from './requests.ts';

/** On each side of the marked line. They are all in the page, so that the browser can search them. */
const MOST_LINES_AROUND = 2500;

function Lines({ text: { firstLine, lines }, line }: { text: SourceText; line: number | null }) {
  const marked = useRef<HTMLDivElement>(null);
  useEffect(() => void marked.current?.scrollIntoView({ block: 'center' }), []);
  const shown = lines
    .map((text, index) => ({ text, number: firstLine + index }))
    .filter(({ number }) => Math.abs(number - Math.min(line ?? 1, firstLine + lines.length)) <= MOST_LINES_AROUND);
  return (
    <div className="excerpt source-lines" role="region" aria-label="Source" tabIndex={0}>
      {shown.map(({ text, number }) => (
        <div
          key={number}
          ref={number === line ? marked : undefined}
          className={number === line ? 'excerpt-line excerpt-blamed' : 'excerpt-line'}
          aria-current={number === line}
        >
          <span className="excerpt-number">{number}</span>
          <code>{text}</code>
        </div>
      ))}
    </div>
  );
}

/** A frame's file, which is on the server's host and so out of an editor's reach. */
export function SourceDialog({ file, line, onClose }: { file: string; line: number | null; onClose(): void }) {
  const query = useQuery(() => ask('readSource', { file, line }), [file, line]);
  const found = { file: query.data?.file ?? file, line };
  return (
    <div className="source-dialog">
      <Dialog title={shortLocation(found)} cancelLabel="Close" onCancel={onClose}>
        <div className="shell-row">
          <code className="muted spacer source-path">{found.file}</code>
          <CopyButton variant="quiet" label="Copy location" text={fullLocation(found)} />
        </div>
        <Answer query={query}>
          {(text) => (
            <>
              {text.lines.length > 0 && <Lines text={text} line={line} />}
              {text.whyNotWhole && (
                <p className="muted">
                  {text.lines.length > 0
                    ? 'These are the lines that the trace holds. '
                    : 'The trace holds none of these lines. '}
                  <Prose text={text.whyNotWhole} />
                </p>
              )}
            </>
          )}
        </Answer>
      </Dialog>
    </div>
  );
}
