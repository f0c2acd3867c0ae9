import { ChevronDown, ChevronUp } from 'lucide-react';
import type { BlockFilter, Match } from '../../db/queries/trace-source.ts';
import { FilterBar } from '../blocks/FilterBar.tsx';
import { useTrace, useWorkspace, type Trace } from '../state/context.ts';
import { isSearching } from '../state/filter.ts';
import type { WorkspaceStore } from '../state/store.ts';
import type { Go } from '../state/turns.ts';
import { IconButton } from '../ui/Button.tsx';
import { formatCount, plural } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';
import { activitiesKey, rangesKey } from './rows.ts';

function show(store: WorkspaceStore, match: Match): void {
  const state = store.getState();
  if (match.type === 'range') {
    const { process, track } = match;
    state.showAround([match.time, match.end]);
    state.select(null);
    store.setState({ reveal: { process, row: track === null ? rangesKey(process) : activitiesKey(track) } });
  } else {
    state.bringIntoView(match.time);
    state.select({ type: match.type, id: match.id });
    store.setState({ reveal: { lane: match.lane } });
  }
}

async function findMatch({ source, store }: Trace, filter: BlockFilter, direction: 1 | -1): Promise<Go | undefined> {
  const { window, match } = store.getState();
  if (!isSearching(filter)) return undefined;
  const time = match?.filter === filter ? match.time : direction > 0 ? window.from - 1 : window.to;
  const { next } = await source.search({ filter, beyond: { time, direction } });
  // The user may have typed on meanwhile.
  if (!next || store.getState().filter !== filter) return undefined;
  return () => {
    store.setState({ match: { filter, time: next.match.time, ordinal: next.ordinal } });
    show(store, next.match);
  };
}

/** The filter, with a way through what its text finds. */
export function Search() {
  const trace = useTrace();
  const { source, revision, store } = trace;
  const filter = useWorkspace((state) => state.filter);
  const searching = isSearching(filter);
  const { data, error, loading } = useQuery(
    async () => (searching ? { filter, ...(await source.search({ filter })) } : null),
    [source, filter, searching, revision],
  );
  const match = useWorkspace((state) => state.match);
  // The count may still be that of an earlier text.
  const current = match?.filter === filter && data?.filter === filter ? match : null;
  const step = (direction: 1 | -1) => store.getState().inTurn(() => findMatch(trace, filter, direction));

  const { block = 0, operation = 0, range = 0 } = data?.counts ?? {};
  const total = block + operation + range;
  const kinds = `${plural(block, 'block')}, ${plural(operation, 'call')}, ${plural(range, 'range')}`;
  const found = current
    ? `${formatCount(current.ordinal)} of ${formatCount(total)}`
    : plural(total, 'match', 'matches');
  return (
    <FilterBar onEnter={(backwards) => step(backwards ? -1 : 1)}>
      {searching && (
        <div className="button-row matches">
          <span
            role="status"
            aria-label="Matches"
            aria-busy={loading}
            className="muted number"
            title={error?.message ?? kinds}
          >
            {error ? 'Search failed' : data ? found : 'Searching…'}
          </span>
          <IconButton
            icon={ChevronUp}
            label="Previous match"
            keys="Shift + Enter"
            disabled={!total}
            onClick={() => step(-1)}
          />
          <IconButton icon={ChevronDown} label="Next match" keys="Enter" disabled={!total} onClick={() => step(1)} />
        </div>
      )}
    </FilterBar>
  );
}
