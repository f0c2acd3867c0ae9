import type { BlockDetail } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { useQuery } from '../ui/useQuery.ts';

export const useSelectedBlockId = (): number | null =>
  useWorkspace(({ selection }) => (selection?.type === 'block' ? selection.id : null));

export function useSelectedBlock(): BlockDetail | undefined {
  const { source } = useTrace();
  const id = useSelectedBlockId();
  const { data } = useQuery(async () => (id === null ? null : source.block(id)), [source, id]);
  return data && data.id === id ? data : undefined;
}
