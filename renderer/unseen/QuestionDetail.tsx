import { Lightbulb } from 'lucide-react';
import type { UnseenSite, UnseenView } from '../../db/queries/trace-source.ts';
import { Occurrences } from '../finding/Occurrences.tsx';
import { Badge } from '../ui/Badge.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { Excerpt } from '../ui/Excerpt.tsx';
import { fullLocation, shortLocation } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { FrameLink, StackView } from '../ui/StackView.tsx';
import { BaselineBadge } from './Accepted.tsx';
import { titleOf } from './entries.ts';
import './unseen.css';

function questionText({ kind, message, sites, remedy }: UnseenView): string {
  const places = sites.flatMap(({ frame }) => [
    `  ${fullLocation(frame)} in ${frame.function}`,
    frame.source && `    ${frame.source.trim()}`,
  ]);
  return [`open question[${kind}]: ${message}`, ...places, `Remedy: ${remedy}`].filter(Boolean).join('\n');
}

function Site({ site: { frame, excerpt } }: { site: UnseenSite }) {
  return (
    <section className="finding-side tone-warning" aria-label="Site">
      <div className="side-head">
        <FrameLink frame={frame} />
        {frame.function && (
          <span className="muted ellipsis" title={frame.function}>
            in {frame.function}
          </span>
        )}
      </div>
      {excerpt && frame.line ? (
        <Excerpt excerpt={excerpt} line={frame.line} />
      ) : (
        <p className="side-missing">The trace does not hold this source text.</p>
      )}
    </section>
  );
}

export function QuestionDetail({ question }: { question: UnseenView }) {
  const { message, sites, remedy, suppression } = question;
  return (
    <article className="question" aria-label="Open question">
      <header className="finding-head">
        <h2>{titleOf(question)}</h2>
        <Badge tone="warning">open question</Badge>
        <BaselineBadge of={question} />
        <Occurrences of={question} />
        <span className="spacer" />
        <CopyButton variant="quiet" label="Copy text" text={questionText(question)} />
        <p>
          <Prose text={message} />
        </p>
      </header>
      <div className="question-sites">
        {sites.map((site, index) => (
          <Site key={index} site={site} />
        ))}
      </div>
      <section className="remedy" aria-label="Remedy">
        <Lightbulb size={15} aria-hidden />
        <Prose text={remedy} />
      </section>
      {suppression && (
        <section className="question-accept" aria-label="Suppression">
          <span className="muted">
            <Prose text="If the code is right, add this line to the file for `check --suppressions`:" />
          </span>
          <code>{suppression}</code>
          <CopyButton variant="quiet" label="Copy line" text={suppression} />
        </section>
      )}
      <div className="question-sites">
        {sites.map(({ frame, stack }, index) => (
          <section key={index} className="finding-side" aria-label="Stack">
            <h3>Stack of {shortLocation(frame)}</h3>
            <StackView stack={stack} />
          </section>
        ))}
      </div>
    </article>
  );
}
