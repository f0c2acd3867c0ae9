// What the verdict covers, and what it leaves out.
import { ChevronDown, ChevronUp } from 'lucide-react';
import { useState } from 'react';
import type { UnseenView } from '../../db/queries/trace-source.ts';
import { Occurrences } from '../finding/Occurrences.tsx';
import { useTrace } from '../state/context.ts';
import { Button } from '../ui/Button.tsx';
import { fullLocation } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { FrameLink } from '../ui/StackView.tsx';
import { Accepted } from './Accepted.tsx';
import { gaps, limits } from './entries.ts';
import { Evidence } from './Evidence.tsx';
import './unseen.css';

function Entries({ title, entries }: { title: string; entries: UnseenView[] }) {
  if (entries.length === 0) return null;
  return (
    <section className="entries" aria-label={title}>
      <h3>{title}</h3>
      {entries.map((entry) => (
        <div key={entry.id} className={entry.open ? 'entry entry-open' : 'entry'}>
          <Prose text={entry.message} />
          <span className="muted">
            <Prose text={entry.remedy} />
          </span>
          <div className="entry-sites">
            <Occurrences of={entry} />
            {[...new Map(entry.sites.map(({ frame }) => [fullLocation(frame), frame]))].map(([location, frame]) => (
              <FrameLink key={location} frame={frame} />
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}

export function ScopeSentence() {
  const { scope, olderRules } = useTrace().ledger;
  return (
    <p className="scope-sentence">
      <Prose text={scope} /> {olderRules && <strong>{olderRules}</strong>}
    </p>
  );
}

/** All of the ledger but its open questions. The tally starts folded unless `unfolded`. */
export function ScopeDetails({ unfolded = false }: { unfolded?: boolean }) {
  const { overview, ledger } = useTrace();
  const evidence = overview.processes.some(({ sees }) => sees.accesses) && <Evidence evidence={ledger.evidence} />;
  return (
    <div className="scope-details">
      <Entries title="Not checked" entries={gaps(ledger)} />
      <Accepted />
      <Entries title="Limits of recording" entries={limits(ledger)} />
      {evidence && !unfolded ? (
        <details className="disclosure">
          <summary>How the accesses are known</summary>
          {evidence}
        </details>
      ) : (
        evidence
      )}
    </div>
  );
}

/** Stays in sight under findings and open questions. */
export function ScopeBar() {
  const [open, setOpen] = useState(false);
  return (
    <footer className="scope-bar" aria-label="Scope">
      <div className="scope-bar-head">
        <ScopeSentence />
        <Button
          variant="quiet"
          icon={open ? ChevronDown : ChevronUp}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          Details
        </Button>
      </div>
      {open && <ScopeDetails unfolded />}
    </footer>
  );
}
