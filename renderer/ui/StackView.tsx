import { useState } from 'react';
import type { Stack, StackFrame } from '../../db/queries/trace-source.ts';
import { useHost, useWorkspace } from '../state/context.ts';
import { LinkButton } from './Button.tsx';
import './code.css';
import { Fitted } from './Fitted.tsx';
import { foldFrames } from './fold-frames.ts';
import { fullLocation, plural, shortLocation } from './format.ts';
import { toError } from './useQuery.ts';

/** "train.py:42", which opens its file where the host can. If `fitted`, it keeps to one line. */
export function FrameLink({ frame, fitted }: { frame: Pick<StackFrame, 'file' | 'line'>; fitted?: boolean }) {
  const { openSource } = useHost();
  const [failure, setFailure] = useState<string>();
  const text = fitted ? <Fitted text={shortLocation(frame)} /> : shortLocation(frame);
  if (!openSource || frame.line === null) {
    return (
      <span className="location" title={fullLocation(frame)}>
        {text}
      </span>
    );
  }
  const open = async () => {
    try {
      await openSource({ file: frame.file, line: frame.line });
      setFailure(undefined);
    } catch (thrown) {
      setFailure(toError(thrown).message);
    }
  };
  return (
    <>
      <LinkButton className="location" title={`Open ${fullLocation(frame)}`} onClick={open}>
        {text}
      </LinkButton>
      {failure && (
        <span className="location-failure" role="alert">
          {failure}
        </span>
      )}
    </>
  );
}

function FrameRow({ frame }: { frame: StackFrame }) {
  return (
    <li className={frame.library ? 'frame frame-library' : 'frame'}>
      <div className="frame-head">
        <span className="ellipsis" title={frame.function}>
          {frame.function || 'unknown function'}
        </span>
        <FrameLink frame={frame} />
      </div>
      {frame.source && <code className="frame-source">{frame.source.trim()}</code>}
    </li>
  );
}

function FrameRun({ frames, folded }: { frames: Stack; folded: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {folded && (
        <li className="frame frame-fold">
          <LinkButton aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? '▾' : '▸'} {plural(frames.length, 'library frame')}
          </LinkButton>
        </li>
      )}
      {(open || !folded) && frames.map((frame, index) => <FrameRow key={index} frame={frame} />)}
    </>
  );
}

/** A stack, innermost first, with its library frames folded away. */
export function StackView({ stack, missing = 'No stack was recorded.' }: { stack: Stack; missing?: string }) {
  const fold = useWorkspace((state) => state.foldLibraries);
  if (stack.length === 0) return <p className="muted">{missing}</p>;
  const runs = fold ? foldFrames(stack) : [{ folded: false, frames: stack }];
  return (
    <ol className="stack">
      {runs.map((run, index) => (
        <FrameRun key={index} {...run} />
      ))}
    </ol>
  );
}
