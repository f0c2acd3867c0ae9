import { ArrowLeftRight, FolderOpen } from 'lucide-react';
import { useState } from 'react';
import type {
  Diff,
  Insights,
  Moment,
  Profile,
  ProfiledFinding,
  SiteChange,
} from '../../db/queries/insights/insights.ts';
import { formatChange } from '../../analysis/units.ts';
import { useHost, useInstant, useTrace, useWorkspace } from '../state/context.ts';
import { hasBlocks } from '../state/devices.ts';
import { Badge } from '../ui/Badge.tsx';
import { Button, IconButton, LinkButton } from '../ui/Button.tsx';
import { formatBytes, formatMoment, plural } from '../ui/format.ts';
import { Prose } from '../ui/Prose.tsx';
import { FrameLink } from '../ui/StackView.tsx';
import { EmptyState, Latest, Loading } from '../ui/states.tsx';
import { toError } from '../ui/useQuery.ts';
import { Bar, ChangeBar } from './Bars.tsx';
import { Card } from './Card.tsx';
import { useInsight, useRemembered } from './hooks.ts';
import { RunCurves } from './RunCurves.tsx';
import { SiteTable } from './SiteTable.tsx';

const SITES_SHOWN = 25;

/** A moment of this trace, or the peak of the other. */
type Side = Moment | 'other';

interface Choice {
  before: Side;
  after: Side;
  other: Profile | null;
}

export function DiffView({ insights }: { insights: Insights }) {
  const { pickComparison, comparison = null } = useHost();
  const [choice, setChoice] = useRemembered<Choice>('diff', {
    before: comparison ? 'other' : 'start',
    after: 'peak',
    other: comparison,
  });
  const [failure, setFailure] = useState<Error>();
  const comparable = hasBlocks(useTrace().overview) || choice.other !== null;
  const query = useInsight(async () => {
    if (!comparable) return undefined;
    const profile = (at: Side) => (at === 'other' ? choice.other! : insights.profile({ at }));
    const sides = { before: await profile(choice.before), after: await profile(choice.after) };
    return { sides, diff: await insights.diff(sides) };
  }, [insights, choice, comparable]);

  async function pickOther() {
    try {
      const other = await pickComparison!();
      setFailure(undefined);
      if (other) setChoice({ before: 'other', after: 'peak', other });
    } catch (thrown) {
      setFailure(toError(thrown));
    }
  }

  const twoRuns = (choice.before === 'other') !== (choice.after === 'other');
  const error = failure ?? query.error;
  return (
    <div className="page">
      <div className="card insight-form">
        <SidePicker
          label="Before"
          side={choice.before}
          other={choice.other}
          onChange={(before) => setChoice({ ...choice, before })}
        />
        <IconButton
          icon={ArrowLeftRight}
          label="Swap"
          onClick={() => setChoice({ ...choice, before: choice.after, after: choice.before })}
        />
        <SidePicker
          label="After"
          side={choice.after}
          other={choice.other}
          onChange={(after) => setChoice({ ...choice, after })}
        />
        <span className="spacer" />
        {pickComparison && (
          <Button icon={FolderOpen} variant={choice.other ? 'plain' : 'primary'} onClick={pickOther}>
            Compare with another trace…
          </Button>
        )}
        {error && <p role="alert">{error.message}</p>}
      </div>
      {!comparable ? (
        <EmptyState
          title="No moments to compare"
          reason="This source lists no blocks. It can still be compared with another trace."
        />
      ) : query.data ? (
        <Latest query={query}>
          <Warnings diff={query.data.diff} />
          {twoRuns && <RunCurves {...query.data.sides} />}
          <Changes diff={query.data.diff} twoRuns={twoRuns} />
        </Latest>
      ) : (
        !error && <Loading />
      )}
    </div>
  );
}

interface SidePickerProps {
  label: string;
  side: Side;
  other: Profile | null;
  onChange(side: Side): void;
}

function SidePicker({ label, side, other, onChange }: SidePickerProps) {
  const { overview } = useTrace();
  const marked = useWorkspace((state) => state.instant) !== null;
  const instant = useInstant();
  const kind = typeof side === 'string' ? side : 'step' in side ? 'step' : `${side.time}`;
  const times = new Set([typeof side === 'object' && 'time' in side && side.time, marked && instant?.time]);
  const choose = (value: string) =>
    onChange(value === 'step' ? { step: 1 } : /^\d/.test(value) ? { time: Number(value) } : (value as Side));
  return (
    <>
      <label>
        {label}
        <select value={kind} onChange={(event) => choose(event.target.value)}>
          <optgroup label={overview.title}>
            <option value="start">Start</option>
            <option value="peak">Peak</option>
            <option value="end">End</option>
            <option value="step">End of a step</option>
            {[...times].map(
              (time) =>
                typeof time === 'number' && (
                  <option key={time} value={time}>
                    {formatMoment(time)}
                  </option>
                ),
            )}
          </optgroup>
          {other && <option value="other">Peak of {other.title}</option>}
        </select>
      </label>
      {typeof side === 'object' && 'step' in side && (
        <input
          type="number"
          aria-label={`${label}: step`}
          min={1}
          value={side.step}
          onChange={(event) =>
            event.target.valueAsNumber >= 1 && onChange({ step: Math.floor(event.target.valueAsNumber) })
          }
        />
      )}
    </>
  );
}

function remark({ status, before, after }: SiteChange) {
  if (status !== 'changed')
    return <Badge tone={status === 'new' ? 'warning' : 'ok'}>{status === 'new' ? 'New' : 'Gone'}</Badge>;
  return before!.name !== after!.name && <Badge>was {before!.name}</Badge>;
}

function SiteChanges({ sites }: { sites: SiteChange[] }) {
  const [all, setAll] = useState(false);
  const changes = sites.slice(0, all ? undefined : SITES_SHOWN).map((site) => site.deltaBytes);
  const range = { least: Math.min(0, ...changes), most: Math.max(0, ...changes) };
  const held = (side: SiteChange['before']) => (side ? formatBytes(side.bytes) : '–');
  return (
    <>
      {sites.length > 0 && (
        <SiteTable
          heading="Allocated at"
          rows={sites.slice(0, changes.length)}
          remark={remark}
          columns={[
            {
              name: 'Size of the change',
              kind: 'bar',
              cell: (site) => <ChangeBar bytes={site.deltaBytes} {...range} />,
            },
            { name: 'Change', cell: (site) => formatChange(site.deltaBytes) },
            { name: 'Before', cell: (site) => held(site.before) },
            { name: 'After', cell: (site) => held(site.after) },
          ]}
        />
      )}
      {sites.length > changes.length && (
        <LinkButton onClick={() => setAll(true)}>
          Show {plural(sites.length - changes.length, 'smaller change')}
        </LinkButton>
      )}
    </>
  );
}

function Warnings({ diff: { before, after, warnings } }: { diff: Diff }) {
  if (warnings.length === 0) return null;
  return (
    <Card title={before.outOfMemory || after.outOfMemory ? 'Out of memory' : 'Ranks left out'}>
      {warnings.map((warning) => (
        <p key={warning}>
          <Prose text={warning} />
        </p>
      ))}
    </Card>
  );
}

function Changes({ diff, twoRuns }: { diff: Diff; twoRuns: boolean }) {
  const { before, after, sites, unchangedSites, newFindings, resolvedFindings, keptFindings } = diff;
  return (
    <>
      <Card title="Change by call site" verdict={diff.verdict}>
        <div className="labelled-bars">
          {[before, after].flatMap(({ title, moment, bytes, process, device, devices }, index) => [
            <span key={`name ${index}`} className="ellipsis">
              {title} at {moment}
              {devices > 1 && ` (${process}, GPU ${device})`}
            </span>,
            <span key={`bytes ${index}`} className="number">
              {formatBytes(bytes)}
            </span>,
            <Bar
              key={`bar ${index}`}
              parts={[{ name: 'Live', bytes, colour: index ? 'var(--level-allocated)' : 'var(--series-other)' }]}
              scale={Math.max(before.bytes, after.bytes)}
              tall
            />,
          ])}
        </div>
        <SiteChanges sites={sites} />
        {unchangedSites > 0 && <p className="muted">Unchanged: {plural(unchangedSites, 'call site')}.</p>}
      </Card>
      {diff.pinned && (
        <Card title="Pinned host memory" verdict={diff.pinned.verdict}>
          <SiteChanges sites={diff.pinned.sites} />
        </Card>
      )}
      {twoRuns && (
        <Card title="Findings">
          <FindingList title="New" findings={newFindings} />
          <FindingList title="Resolved" findings={resolvedFindings} />
          <p className="muted">
            {before.hazardsChecked || after.hazardsChecked
              ? `${newFindings.length} new, ${resolvedFindings.length} resolved, ${keptFindings} in both runs. `
              : ''}
            {diff.notes.join(' ')}
          </p>
        </Card>
      )}
    </>
  );
}

function FindingList({ title, findings }: { title: 'New' | 'Resolved'; findings: ProfiledFinding[] }) {
  return findings.map(({ id, kind, severity, site, message }) => (
    <div key={id}>
      <div className="site">
        <Badge tone={title === 'New' ? severity : 'ok'}>
          {title} {severity}
        </Badge>
        <strong>{kind}</strong>
        {site && <FrameLink frame={site} />}
      </div>
      <Prose text={message} />
    </div>
  ));
}
