import type { FindingView, UnseenView } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { titleOf } from '../unseen/entries.ts';
import { KINDS } from './kinds.ts';

/** A finding's severity and title, which opens it. */
export function FindingLink({ finding }: { finding: FindingView }) {
  const { store } = useTrace();
  function open() {
    store.getState().chooseFinding(finding);
    store.getState().showTab('findings');
  }
  return (
    <>
      <Badge tone={finding.severity}>{finding.severity}</Badge>
      <LinkButton onClick={open}>{KINDS[finding.kind].title}</LinkButton>
    </>
  );
}

export function QuestionLink({ question }: { question: UnseenView }) {
  const { chooseQuestion, showTab } = useTrace().store.getState();
  function open() {
    chooseQuestion(question);
    showTab('findings');
  }
  return (
    <>
      <Badge tone="warning">open question</Badge>
      <LinkButton onClick={open}>{titleOf(question)}</LinkButton>
    </>
  );
}
