import { useEffect, useMemo } from 'react';
import type { Instant, StackUsage } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { isFiltering } from '../state/filter.ts';
import { Answer } from '../ui/states.tsx';
import { useQuery } from '../ui/useQuery.ts';
import { callSiteTest } from './call-site.ts';
import { FlameGraph } from './FlameGraph.tsx';
import { NothingHeld } from './NothingHeld.tsx';
import { TopLines } from './TopLines.tsx';
import { listingAt, withUnlisted } from './unlisted.ts';

/** What the selected call site holds of `usage`; undefined without one. */
function useSelectedUsage(usage: StackUsage[] | undefined): StackUsage[] | undefined {
  const { source, store } = useTrace();
  const callSite = useWorkspace((state) => state.callSite);
  const fold = useWorkspace((state) => state.foldLibraries);
  const { data: test } = useQuery(
    async () => callSite && { key: callSite.key, passes: await callSiteTest(source, callSite, fold) },
    [source, callSite, fold],
  );
  const passes = test?.key === callSite?.key ? test?.passes : undefined;
  const selected = useMemo(() => passes && usage?.filter(passes), [usage, passes]);
  // The timeline knows a call site by its stacks, and another instant or rank may have more of them.
  useEffect(() => {
    if (!callSite || !selected) return;
    const stacks = [...new Set([...callSite.stacks, ...selected.map(({ stackId }) => stackId)])];
    if (stacks.length > callSite.stacks.length) store.setState({ callSite: { ...callSite, stacks } });
  }, [callSite, selected, store]);
  return selected;
}

export function Holders({ instant }: { instant: Instant }) {
  const trace = useTrace();
  const { source, revision } = trace;
  const filter = useWorkspace((state) => state.filter);
  const query = useQuery(async () => {
    const [usage, listing] = await Promise.all([
      source.usageByStack({ ...instant, filter }),
      isFiltering(filter) ? null : listingAt(trace, instant),
    ]);
    return withUnlisted(usage, listing);
  }, [source, instant.process, instant.device, instant.time, filter, revision]);
  const selected = useSelectedUsage(query.data);
  return (
    <Answer query={query}>
      {(usage) =>
        usage.length === 0 ? (
          <NothingHeld instant={instant} narrowed />
        ) : (
          <div className="holders">
            <FlameGraph usage={usage} selected={selected} />
            <TopLines usage={usage} />
          </div>
        )
      }
    </Answer>
  );
}
