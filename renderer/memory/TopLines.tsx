import { sum } from 'd3';
import { useMemo } from 'react';
import type { StackUsage } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Meter } from '../ui/Badge.tsx';
import { baseName, formatBytes, formatShare, plural } from '../ui/format.ts';
import { FrameLink } from '../ui/StackView.tsx';
import { topLines } from './top-lines.ts';

const MOST_LINES = 50;

/** The scopes just above a tensor's name, which tell it from its namesakes. */
const scopeOf = (label: string): string => label.split('/').slice(-4, -1).join('/');

/** The lines that hold the most memory. */
export function TopLines({ usage }: { usage: StackUsage[] }) {
  const { store } = useTrace();
  const chosen = useWorkspace((state) => state.callSite?.key);
  const lines = useMemo(() => topLines(usage), [usage]);
  const total = sum(lines, (line) => line.bytes);
  const rest = lines.slice(MOST_LINES);
  return (
    <section className="top-lines" aria-label="Largest holders">
      <h3>Largest holders</h3>
      <ol>
        {lines.slice(0, MOST_LINES).map(({ frame, bytes, blocks, ...site }) => (
          <li key={site.key} className={site.key === chosen ? 'chosen' : undefined}>
            <button
              type="button"
              className="ellipsis"
              title={frame?.function ?? site.name}
              aria-pressed={site.key === chosen}
              onClick={() => store.setState({ callSite: site.key === chosen ? null : site, selection: null })}
            >
              {frame?.function ?? baseName(site.name)}
            </button>
            <strong className="number">{formatBytes(bytes)}</strong>
            <span className="ellipsis muted">{frame ? <FrameLink frame={frame} /> : scopeOf(site.name)}</span>
            <span className="muted number">
              {plural(blocks, 'block')} · {formatShare(bytes, total)}
            </span>
            {frame?.source && <code className="ellipsis muted">{frame.source.trim()}</code>}
            <Meter share={bytes / total} />
          </li>
        ))}
      </ol>
      {rest.length > 0 && (
        <p className="muted">
          {rest.length} more hold {formatBytes(sum(rest, (line) => line.bytes))}.
        </p>
      )}
    </section>
  );
}
