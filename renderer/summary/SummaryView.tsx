import { FindingLink, QuestionLink } from '../finding/FindingLink.tsx';
import { verdictOf } from '../finding/verdict.ts';
import { explainFailure } from '../state/commands.ts';
import { useTrace } from '../state/context.ts';
import { deviceName, hasTimeline } from '../state/devices.ts';
import { Badge } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { formatBytes, formatMoment, plural, shortLocation } from '../ui/format.ts';
import { Reasons } from '../ui/Reasons.tsx';
import { openQuestions } from '../unseen/entries.ts';
import { ScopeDetails, ScopeSentence } from '../unseen/Scope.tsx';
import { Peaks } from './Peaks.tsx';
import { Sources } from './Sources.tsx';
import './summary.css';

const MOST_LISTED = 8;

function Hazards() {
  const trace = useTrace();
  const { findings } = trace;
  const questions = openQuestions(trace.ledger);
  const verdict = verdictOf(trace);
  return (
    <section className="card" aria-label="Summary of findings">
      <h2 className="summary-title">
        Findings <Badge tone={verdict.tone}>{verdict.text}</Badge>
      </h2>
      {findings.slice(0, MOST_LISTED).map((finding) => (
        <p key={finding.id} className="summary-item">
          <FindingLink finding={finding} />
          <code className="muted">{finding.later.site && shortLocation(finding.later.site)}</code>
        </p>
      ))}
      {questions.slice(0, MOST_LISTED).map((question) => (
        <p key={question.id} className="summary-item">
          <QuestionLink question={question} />
          <code className="muted">{question.sites.map(({ frame }) => shortLocation(frame)).join(', ')}</code>
        </p>
      ))}
      {Math.max(findings.length, questions.length) > MOST_LISTED && (
        <p className="muted">The Findings tab has all {findings.length + questions.length}.</p>
      )}
      <ScopeSentence />
      <ScopeDetails />
    </section>
  );
}

function OutOfMemory() {
  const trace = useTrace();
  const { overview, store } = trace;
  const { ooms } = overview;
  if (ooms.length === 0) return null;
  return (
    <section className="card" aria-label="Failed allocations">
      <h2>{plural(ooms.length, 'failed allocation')}</h2>
      {ooms.slice(0, MOST_LISTED).map((oom, index) => (
        <p key={index} className="summary-item">
          <Badge tone={oom.fromPool ? 'error' : 'warning'}>{oom.fromPool ? 'out of memory' : 'driver refused'}</Badge>
          <LinkButton onClick={() => store.getState().showMemoryAt(oom.time, oom)}>
            {formatBytes(oom.size)} on {deviceName(overview, oom)}
            {hasTimeline(overview) && ` at ${formatMoment(oom.time)}`}
          </LinkButton>
          {oom.deviceFreeBytes !== null && (
            <span className="muted">with {formatBytes(oom.deviceFreeBytes)} free on the card</span>
          )}
        </p>
      ))}
      {ooms.length > MOST_LISTED && <p className="muted">The timeline marks the rest.</p>}
      <p>
        <LinkButton onClick={() => explainFailure(trace)}>Explain why</LinkButton>
      </p>
    </section>
  );
}

export function SummaryView() {
  const { omitted } = useTrace().overview;
  return (
    <div className="page">
      <Peaks />
      <OutOfMemory />
      <Hazards />
      {omitted.length > 0 && (
        <section className="card" aria-label="Left out">
          <h2>Left out of this copy</h2>
          <Reasons reasons={omitted} />
        </section>
      )}
      <Sources />
    </div>
  );
}
