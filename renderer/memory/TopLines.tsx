import { sum } from 'd3';
import { useMemo } from 'react';
import type { Holding, StackUsage } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Meter, Swatch } from '../ui/Badge.tsx';
import { baseName, formatBytes, formatShare, plural } from '../ui/format.ts';
import { FrameLink } from '../ui/StackView.tsx';
import { HOLDING_ORDER, HOLDINGS } from './holdings.ts';
import { scopeOf, topLines } from './top-lines.ts';

const MOST_LINES = 50;

function Branch({ held, usage }: { held: Holding; usage: StackUsage[] }) {
  const { store } = useTrace();
  const chosen = useWorkspace((state) => state.callSite?.key);
  const lines = useMemo(() => topLines(usage.filter((entry) => entry.held === held)), [usage, held]);
  if (lines.length === 0) return null;
  const { name, meaning, colour } = HOLDINGS[held];
  const total = sum(lines, (line) => line.bytes);
  const [shown, rest] = [lines.slice(0, MOST_LINES), lines.slice(MOST_LINES)];
  const names = shown.map((line) => line.name);
  return (
    <details open aria-label={name}>
      <summary title={meaning}>
        <Swatch colour={colour} />
        {name}
        <strong className="number">{formatBytes(total)}</strong>
      </summary>
      <ol>
        {shown.map(({ frame, bytes, blocks, ...site }) => (
          <li key={site.key} className={site.key === chosen ? 'chosen' : undefined}>
            <button
              type="button"
              className="ellipsis"
              title={frame?.function ?? site.name}
              aria-pressed={site.key === chosen}
              onClick={() => store.getState().chooseCallSite(site.key === chosen ? null : site)}
            >
              {frame?.function ?? baseName(site.name)}
            </button>
            <strong className="number">{formatBytes(bytes)}</strong>
            <span className="ellipsis muted">
              {frame ? <FrameLink frame={frame} fitted /> : scopeOf(site.name, names)}
            </span>
            <span className="muted number">
              {blocks > 0 && `${plural(blocks, 'block')} · `}
              {formatShare(bytes, total)}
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
    </details>
  );
}

/** The lines that hold the most memory, under the subtotal that they count in. */
export function TopLines({ usage }: { usage: StackUsage[] }) {
  return (
    <section className="top-lines" aria-label="Largest holders">
      <h3>Largest holders</h3>
      {HOLDING_ORDER.map((held) => (
        <Branch key={held} held={held} usage={usage} />
      ))}
    </section>
  );
}
