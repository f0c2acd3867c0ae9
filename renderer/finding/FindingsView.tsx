import { useEffect } from 'react';
import { useTrace, useWorkspace } from '../state/context.ts';
import { openQuestions } from '../unseen/entries.ts';
import { QuestionDetail } from '../unseen/QuestionDetail.tsx';
import { ScopeBar } from '../unseen/Scope.tsx';
import './finding.css';
import { FindingDetail } from './FindingDetail.tsx';
import { FindingList } from './FindingList.tsx';
import { NoFindings } from './NoFindings.tsx';

export function FindingsView() {
  const { findings, ledger, store } = useTrace();
  const findingId = useWorkspace((state) => state.finding);
  const questionId = useWorkspace((state) => state.question);
  const questions = openQuestions(ledger);
  const question = questions.find(({ id }) => id === questionId) ?? (findings.length > 0 ? undefined : questions[0]);
  const finding = question ? undefined : (findings.find(({ id }) => id === findingId) ?? findings[0]);
  // What turned up during a recording has not been chosen yet.
  useEffect(() => {
    if (finding && finding.id !== findingId) store.getState().chooseFinding(finding);
    if (question && question.id !== questionId) store.getState().chooseQuestion(question);
  }, [finding, findingId, question, questionId, store]);

  if (!finding && !question) return <NoFindings />;
  return (
    <div className="findings">
      <div className="findings-chosen">
        <FindingList />
        <div key={`${finding?.id} ${question?.id}`} className="finding-scroller">
          {finding && <FindingDetail finding={finding} />}
          {question && <QuestionDetail question={question} />}
        </div>
      </div>
      <ScopeBar />
    </div>
  );
}
