import { useEffect, useRef, type KeyboardEvent } from 'react';
import { runAction } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Badge, type Tone } from '../ui/Badge.tsx';
import { formatCount, shortLocation } from '../ui/format.ts';
import { BaselineBadge } from '../unseen/Accepted.tsx';
import { openQuestions, titleOf } from '../unseen/entries.ts';
import { KINDS, SIDES } from './kinds.ts';

const SHOWN_PLACES = 2;

interface RowProps {
  id: string;
  chosen: boolean;
  title: string;
  badge: { tone: Tone; text: string };
  places: string[];
  count: number;
  inBaseline?: boolean;
  choose(): void;
}

function Row({ id, chosen, title, badge, places, count, inBaseline, choose }: RowProps) {
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (chosen) row.current?.scrollIntoView({ block: 'nearest' });
  }, [chosen]);
  return (
    <li id={id} ref={row} role="option" aria-selected={chosen} onClick={choose}>
      <div className="finding-list-title">
        <strong>{title}</strong>
        <Badge tone={badge.tone}>{badge.text}</Badge>
      </div>
      {places.slice(0, SHOWN_PLACES).map((place, index) => (
        <div key={index} className="ellipsis mono">
          {place}
        </div>
      ))}
      {count > 1 && <div className="muted">{formatCount(count)} times</div>}
      <BaselineBadge of={{ inBaseline }} />
    </li>
  );
}

/** The findings, then the open questions. */
export function FindingList() {
  const trace = useTrace();
  const { chooseFinding, chooseQuestion } = trace.store.getState();
  const chosen = useWorkspace(({ finding, question }) =>
    question === null ? `finding-${finding}` : `question-${question}`,
  );
  const rows: Omit<RowProps, 'chosen'>[] = [
    ...trace.findings.map((finding) => ({
      id: `finding-${finding.id}`,
      title: KINDS[finding.kind].title,
      badge: { tone: finding.severity, text: finding.severity },
      places: SIDES.map((side) => finding[side]).map(({ site, operation }) => (site ? shortLocation(site) : operation)),
      count: finding.count,
      inBaseline: finding.inBaseline,
      choose: () => chooseFinding(finding),
    })),
    ...openQuestions(trace.ledger).map((question) => ({
      id: `question-${question.id}`,
      title: titleOf(question),
      badge: { tone: 'warning' as const, text: 'open' },
      places: question.sites.map(({ frame }) => shortLocation(frame)),
      count: question.count,
      inBaseline: question.inBaseline,
      choose: () => chooseQuestion(question),
    })),
  ];

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    runAction(trace, event.key === 'ArrowDown' ? 'next-finding' : 'previous-finding');
  }

  if (rows.length < 2) return null;
  return (
    <ul
      className="finding-list"
      role="listbox"
      aria-label="Findings"
      aria-activedescendant={chosen}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {rows.map((row) => (
        <Row key={row.id} chosen={row.id === chosen} {...row} />
      ))}
    </ul>
  );
}
