import { CircleCheck, CircleHelp } from 'lucide-react';
import { useTrace } from '../state/context.ts';
import { ScopeDetails, ScopeSentence } from '../unseen/Scope.tsx';
import './finding.css';
import { verdictOf } from './verdict.ts';

export function NoFindings() {
  const { text, tone } = verdictOf(useTrace());
  const Icon = tone === 'ok' ? CircleCheck : CircleHelp;
  return (
    <div className="no-findings">
      <div role="status">
        <h2 className={`tone-${tone}`}>
          <Icon size={20} aria-hidden />
          {text}
        </h2>
        <ScopeSentence />
      </div>
      <ScopeDetails />
    </div>
  );
}
