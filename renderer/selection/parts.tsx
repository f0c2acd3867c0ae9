// What the details of a block and of an operation have in common.
import type { ReactNode } from 'react';
import type { AccessView, BlockView, Stack } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import type { Selection } from '../state/store.ts';
import { Excerpt } from '../ui/Excerpt.tsx';
import { formatBytes, shortLocation } from '../ui/format.ts';
import { StackView } from '../ui/StackView.tsx';
import { useQuery } from '../ui/useQuery.ts';

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="selection-section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** A stack under the lines around its blamed frame. */
export function StackWithSource({ stack, site, missing }: { stack: Stack; site: BlockView['site']; missing?: string }) {
  const { source } = useTrace();
  const { file, line } = site ?? {};
  const { data: excerpt, loading } = useQuery(
    async () => (file && line ? source.excerpt({ file, line }) : null),
    [source, file, line],
  );
  return (
    <>
      {excerpt && line && !loading && <Excerpt excerpt={excerpt} line={line} />}
      <StackView stack={stack} missing={missing} />
    </>
  );
}

interface JumpProps {
  to: Selection;
  name: string;
  tag: string;
  notes: (string | false | null)[];
}

/** A row that selects another block or operation. */
export function Jump({ to, name, tag, notes }: JumpProps) {
  const { store } = useTrace();
  return (
    <button type="button" className="jump" onClick={() => store.getState().select(to)}>
      <span className="jump-head">
        <span className="ellipsis" title={name}>
          {name}
        </span>
        <span className="muted">{tag}</span>
      </span>
      <span className="muted">{notes.filter(Boolean).join(' · ')}</span>
    </button>
  );
}

export const blockOrigin = ({ site, label }: BlockView): string =>
  site ? shortLocation(site) : (label ?? 'no stack recorded');

export const accessMode = ({ mode, evidence }: AccessView): string =>
  evidence === 'struct-word'
    ? 'may use'
    : { read: 'reads', write: 'writes', 'read-write': 'updates', unknown: 'uses' }[mode];

export function accessExtent({ offset, size }: AccessView): string | null {
  if (size === null) return null;
  return offset ? `${formatBytes(size)} from +${formatBytes(offset)}` : formatBytes(size);
}
