import type { FindingView } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { Badge } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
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
