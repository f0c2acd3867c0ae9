// What the loaded suppression files and baselines did to the verdict.
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { Prose } from '../ui/Prose.tsx';
import { FrameLink } from '../ui/StackView.tsx';

export function BaselineBadge({ of }: { of: { inBaseline?: boolean } }) {
  return of.inBaseline && <Badge title="An earlier run had it, so it does not fail the check">in the baseline</Badge>;
}

export function Accepted() {
  const { accepted } = useTrace().ledger;
  if (!accepted) return null;
  return (
    <section className="entries" aria-label="Suppressions and baselines">
      <h3>Suppressions and baselines</h3>
      <p className="muted">Loaded: {accepted.files.join(', ')}</p>
      {accepted.suppressed.map(({ kind, message, sites, origin, reason }, index) => (
        <div key={index} className="entry">
          <span>
            <strong>{kind}</strong> <Prose text={message} />
          </span>
          <span className="muted">
            Suppressed by {origin}
            {reason && `: ${reason}`}
          </span>
          <div className="entry-sites">
            {sites.map((frame, side) => (
              <FrameLink key={side} frame={frame} />
            ))}
          </div>
        </div>
      ))}
      {accepted.unusedRules.map((origin) => (
        <div key={origin} className="entry muted">
          The suppression at {origin} matched nothing.
        </div>
      ))}
    </section>
  );
}
