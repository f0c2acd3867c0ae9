import { useEffect, useRef, type KeyboardEvent } from 'react';
import type { FindingView } from '../../db/queries/trace-source.ts';
import { runAction } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { formatCount, shortLocation } from '../ui/format.ts';
import { NoFindings, Reasons } from './Checked.tsx';
import './finding.css';
import { FindingDetail } from './FindingDetail.tsx';
import { KINDS, SIDES } from './kinds.ts';

function FindingList({ chosen }: { chosen: FindingView }) {
  const trace = useTrace();
  const current = useRef<HTMLLIElement>(null);
  useEffect(() => void current.current?.scrollIntoView({ block: 'nearest' }), [chosen.id]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    runAction(trace, event.key === 'ArrowDown' ? 'next-finding' : 'previous-finding');
  }

  return (
    <ul
      className="finding-list"
      role="listbox"
      aria-label="Findings"
      aria-activedescendant={`finding-${chosen.id}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {trace.findings.map((finding) => (
        <li
          key={finding.id}
          id={`finding-${finding.id}`}
          ref={finding === chosen ? current : undefined}
          role="option"
          aria-selected={finding === chosen}
          onClick={() => trace.store.getState().chooseFinding(finding)}
        >
          <div className="finding-list-title">
            <strong>{KINDS[finding.kind].title}</strong>
            <Badge tone={finding.severity}>{finding.severity}</Badge>
          </div>
          {SIDES.map((side) => {
            const { site, operation } = finding[side];
            return (
              <div key={side} className="ellipsis mono">
                {site ? shortLocation(site) : operation}
              </div>
            );
          })}
          {finding.count > 1 && <div className="muted">{formatCount(finding.count)} times</div>}
        </li>
      ))}
    </ul>
  );
}

export function FindingsView() {
  const { overview, findings, store } = useTrace();
  const id = useWorkspace((state) => state.finding);
  const chosen = findings.find((finding) => finding.id === id) ?? findings[0];
  // A finding that turned up during a recording has not been chosen yet.
  useEffect(() => {
    if (chosen && chosen.id !== id) store.getState().chooseFinding(chosen);
  }, [chosen, id, store]);

  if (!chosen) return <NoFindings />;
  return (
    <div className="findings">
      {findings.length > 1 && <FindingList chosen={chosen} />}
      <div key={chosen.id} className="finding-scroller">
        <FindingDetail finding={chosen} />
        {overview.notChecked.length > 0 && (
          <section className="finding-not-checked">
            <h3>Not checked</h3>
            <Reasons reasons={overview.notChecked} />
          </section>
        )}
      </div>
    </div>
  );
}
