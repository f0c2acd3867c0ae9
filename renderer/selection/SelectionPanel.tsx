import { X } from 'lucide-react';
import { useTrace } from '../state/context.ts';
import type { Selection } from '../state/store.ts';
import { IconButton } from '../ui/Button.tsx';
import { Answer, EmptyState } from '../ui/states.tsx';
import { useQuery } from '../ui/useQuery.ts';
import { BlockPanel } from './BlockPanel.tsx';
import { OperationPanel } from './OperationPanel.tsx';
import './selection.css';

export function SelectionPanel({ selection: { type, id } }: { selection: Selection }) {
  const { source, overview, revision, store } = useTrace();
  const query = useQuery(
    async () => (type === 'block' ? source.block(id) : source.operation(id)),
    [source, type, id, revision],
  );
  const reason = overview.omitted.length > 0 ? 'This reduced copy left it out.' : 'The trace has no record of it.';
  return (
    <aside className="selection-panel" aria-label="Selection">
      <div className="toolbar">
        <strong>{type === 'block' ? 'Block' : 'Operation'}</strong>
        <span className="spacer" />
        <IconButton icon={X} label="Close" keys="Esc" onClick={() => store.getState().select(null)} />
      </div>
      <Answer query={query}>
        {(detail) =>
          detail === null ? (
            <EmptyState title={`No details of this ${type}`} reason={reason} />
          ) : (
            <div key={detail.id} className="selection-body">
              {'allocStack' in detail ? <BlockPanel block={detail} /> : <OperationPanel operation={detail} />}
            </div>
          )
        }
      </Answer>
    </aside>
  );
}
