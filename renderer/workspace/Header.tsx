import { House, Keyboard, Moon, Share, Sun } from 'lucide-react';
import { verdictOf } from '../finding/verdict.ts';
import { explainFailure } from '../state/commands.ts';
import { useHost, useTrace, useWorkspace } from '../state/context.ts';
import { TABS } from '../state/tabs.ts';
import { applyTheme, useShownTheme } from '../state/theme.ts';
import { Badge, type Tone } from '../ui/Badge.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { openQuestions } from '../unseen/entries.ts';

export function Header() {
  const trace = useTrace();
  const { overview, findings, ledger, store } = trace;
  const { closeTrace, exportReport, setTheme = applyTheme } = useHost();
  const tab = useWorkspace((state) => state.tab);
  const otherTheme = useShownTheme() === 'dark' ? 'light' : 'dark';
  const { showTab } = store.getState();
  const verdict = verdictOf(trace);
  const listed = findings.length + openQuestions(ledger).length;
  const onlyAdvice = listed === findings.filter(({ severity }) => severity === 'advice').length;
  const count = listed > 0 && <Badge tone={onlyAdvice ? 'advice' : verdict.tone}>{listed}</Badge>;
  const tabs = TABS.map((entry) => (entry.id === 'findings' ? { ...entry, badge: count } : entry));
  const toSummary = () => showTab('summary');
  const status = (text: string, tone: Tone, go: () => void, details: string[] = []) => (
    <button type="button" className="header-status" title={details.join('\n')} onClick={go}>
      <Badge tone={tone}>{text}</Badge>
    </button>
  );

  return (
    <header className="workspace-header">
      {closeTrace && <IconButton icon={House} label="Start page" onClick={() => closeTrace()} />}
      <h1 className="ellipsis" title={overview.title}>
        {overview.title}
      </h1>
      <Tabs label="Views" tabs={tabs} value={tab} onChange={showTab} />
      <span className="spacer" />
      {overview.omitted.length > 0 && status('Reduced copy', 'warning', toSummary, overview.omitted)}
      {overview.ooms.some((oom) => oom.fromPool) && status('Out of memory', 'error', () => explainFailure(trace))}
      {ledger.olderRules && status('Older rules', 'warning', toSummary, [ledger.olderRules])}
      {verdict.partlyChecked && status('Partly checked', 'neutral', toSummary, [ledger.scope])}
      {status(verdict.text, verdict.tone, () => showTab('findings'), [ledger.scope])}
      <div className="button-row">
        {exportReport && (
          <Button variant="quiet" icon={Share} title="Write an HTML report" onClick={() => exportReport()}>
            Export
          </Button>
        )}
        <IconButton
          icon={otherTheme === 'dark' ? Moon : Sun}
          label={`Use the ${otherTheme} theme`}
          onClick={() => setTheme(otherTheme)}
        />
        <IconButton
          icon={Keyboard}
          label="Keys and gestures"
          keys="?"
          onClick={() => store.setState({ showingKeys: true })}
        />
      </div>
    </header>
  );
}
