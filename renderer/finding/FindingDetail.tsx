import { Wrench } from 'lucide-react';
import { OUTCOME_WORDS } from '../../analysis/confirmation.ts';
import { findingMarkdown } from '../../db/queries/finding-markdown.ts';
import type { FindingView } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { withStreamNames } from '../state/stream-names.ts';
import { Badge } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { Excerpt } from '../ui/Excerpt.tsx';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatMoment } from '../ui/format.ts';
import { LongName } from '../ui/LongName.tsx';
import { Prose } from '../ui/Prose.tsx';
import { FrameLink, StackView } from '../ui/StackView.tsx';
import { BaselineBadge } from '../unseen/Accepted.tsx';
import { FindingPicture, PictureButtons } from './FindingPicture.tsx';
import { actorOf, GRADE_MEANINGS, KINDS, SIDES, tenantName, type Side } from './kinds.ts';
import { Occurrences } from './Occurrences.tsx';

interface SideProps {
  finding: FindingView;
  side: Side;
}

const SideNumber = ({ side }: { side: Side }) => <span className="side-number">{SIDES.indexOf(side) + 1}</span>;

function GuiltyLine({ finding, side }: SideProps) {
  const { operation, role, known, site, excerpt } = finding[side];
  return (
    <section className={`finding-side side-${side}`} aria-label={`${side} operation`}>
      <div className="side-head">
        <SideNumber side={side} />
        <p className="side-words">
          <strong className="ellipsis" title={operation}>
            {operation}
          </strong>{' '}
          <span className="muted">{role}</span>{' '}
          {known && <Badge title={GRADE_MEANINGS[known].replaceAll('`', '')}>{known}</Badge>}
        </p>
        {site && <FrameLink frame={site} />}
      </div>
      {excerpt && site?.line ? (
        <Excerpt excerpt={excerpt} line={site.line} />
      ) : (
        <p className="side-missing">
          {site ? `In ${site.function}. The trace does not hold this source text.` : 'No stack was recorded for it.'}
        </p>
      )}
    </section>
  );
}

function SideStack({ finding, side }: SideProps) {
  const { overview, store } = useTrace();
  const { kernel, time, block, stack, forwardStack } = finding[side];
  const name = tenantName(finding, side);
  return (
    <section className={`finding-side side-${side}`} aria-label={`${side} stack`}>
      <div className="side-head">
        <SideNumber side={side} />
        <h3>{side === 'earlier' ? 'Earlier call' : 'Later call'}</h3>
      </div>
      <Facts
        facts={[
          ['Runs on', actorOf(withStreamNames(finding, overview), side)],
          ['Called at', time !== null && `${formatMoment(time)}, host time`],
          [
            name[0]!.toUpperCase() + name.slice(1),
            block && (
              <LinkButton onClick={() => store.getState().select({ type: 'block', id: block.id })}>
                {formatBytes(block.size)} {block.address && `at ${block.address}`}
              </LinkButton>
            ),
          ],
          ['Allocated at', block?.site && <FrameLink frame={block.site} />],
          ['Kernel', kernel && <LongName name={kernel} />],
        ]}
      />
      <StackView stack={stack} />
      {forwardStack.length > 0 && (
        <>
          <h3>Its forward call</h3>
          <StackView stack={forwardStack} />
        </>
      )}
    </section>
  );
}

function Fix({ finding: { fix, edit } }: { finding: FindingView }) {
  return (
    <section className="fix" aria-label="Fix">
      <Wrench size={15} aria-hidden />
      <div className="fix-body">
        <p>
          <Prose text={fix} />
        </p>
        {edit && !fix.includes(edit.code) && (
          <div className="fix-edit">
            <span className="muted">
              Add {edit.place} <FrameLink frame={edit} />
            </span>
            <pre>{edit.code}</pre>
          </div>
        )}
      </div>
      <CopyButton label="Copy fix" text={edit?.code ?? fix} />
    </section>
  );
}

export function FindingDetail({ finding }: { finding: FindingView }) {
  const { overview } = useTrace();
  return (
    <article className="finding" aria-label="Finding">
      <header className="finding-head">
        <h2>{KINDS[finding.kind].title}</h2>
        <Badge tone={finding.severity}>{finding.severity}</Badge>
        {finding.confirmation && (
          <Badge title={finding.confirmation.detail}>{OUTCOME_WORDS[finding.confirmation.outcome]}</Badge>
        )}
        <BaselineBadge of={finding} />
        <Occurrences of={finding} note=", the first shown" />
        <span className="spacer" />
        <div className="button-row">
          <CopyButton variant="quiet" label="Copy as issue" text={findingMarkdown(finding, overview)} />
          <PictureButtons finding={finding} />
        </div>
        <p>
          <Prose text={finding.message} />
          {finding.bytes && <span className="muted"> In conflict: {finding.bytes}.</span>}
          {finding.confirmation && <span className="muted"> In a rerun: {finding.confirmation.detail}</span>}
        </p>
        {finding.stake && (
          <p className="muted">
            <Prose text={finding.stake} />
          </p>
        )}
      </header>
      <div className="finding-grid">
        <FindingPicture finding={finding} />
        <div className="finding-lines">
          {SIDES.map((side) => (
            <GuiltyLine key={side} finding={finding} side={side} />
          ))}
        </div>
        <Fix finding={finding} />
      </div>
      <div className="finding-stacks">
        {SIDES.map((side) => (
          <SideStack key={side} finding={finding} side={side} />
        ))}
      </div>
    </article>
  );
}
