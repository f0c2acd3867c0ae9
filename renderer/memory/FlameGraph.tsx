import { sum } from 'd3';
import { ZoomOut } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type KeyboardEvent } from 'react';
import type { StackUsage } from '../../db/queries/trace-source.ts';
import { useSelectedBlock } from '../selection/useSelectedBlock.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { isFiltering } from '../state/filter.ts';
import { Swatch } from '../ui/Badge.tsx';
import { Button } from '../ui/Button.tsx';
import { Fitted } from '../ui/Fitted.tsx';
import { formatBytes, formatShare, fullLocation, plural } from '../ui/format.ts';
import { FrameLink } from '../ui/StackView.tsx';
import { Tooltip, type ScreenPoint } from '../ui/Tooltip.tsx';
import { useSize } from '../ui/useSize.ts';
import { buildFlameTree, neighbour, placeNode, type FlameNode } from './flame-tree.ts';
import { HOLDINGS } from './holdings.ts';

const ROW_HEIGHT = 22;
const NARROWEST = 1.5;
const FILE_COLOURS = [5, 2, 3, 4, 1, 7, 8, 6, 9];

/** One colour for each file, or for each scope's name but for its number, in the order that they first appear. */
function colourByFile(nodes: FlameNode[]): (node: FlameNode) => string {
  const groupOf = (node: FlameNode) =>
    node.frame?.library ? undefined : (node.frame?.file ?? (node.label && node.name.replace(/[\d_.]+$/, '')));
  const groups = [...new Set(nodes.map(groupOf))].filter((group) => group !== undefined);
  const colours = new Map(groups.map((group, index) => [group, FILE_COLOURS[index % FILE_COLOURS.length]]));
  return (node) => (node.held ? HOLDINGS[node.held].colour : `var(--series-${colours.get(groupOf(node)!) ?? 'other'})`);
}

/** `part` lies within one branch, and its share is of that branch. */
function amount(part: StackUsage[], root: FlameNode): string {
  const branch = root.children.find(({ held }) => held === part[0]?.held);
  if (!branch) return 'holds nothing here at this instant';
  const [bytes, blocks] = [sum(part, (entry) => entry.bytes), sum(part, (entry) => entry.blocks)];
  const share = `${formatShare(bytes, branch.bytes)} of ${branch.name.toLowerCase()}`;
  return `${formatBytes(bytes)} · ${share} · ${blocks > 0 ? plural(blocks, 'block') : 'only a total'}`;
}

interface FlameGraphProps {
  usage: StackUsage[];
  /** The part of it that the selected call site holds. */
  selected: StackUsage[] | undefined;
}

export function FlameGraph({ usage, selected }: FlameGraphProps) {
  const { store } = useTrace();
  const fold = useWorkspace((state) => state.foldLibraries);
  const callSite = useWorkspace((state) => state.callSite);
  const filtering = useWorkspace((state) => isFiltering(state.filter));
  const block = useSelectedBlock();
  const [measure, { width }] = useSize();
  const [focusKey, setFocusKey] = useState('');
  const [hover, setHover] = useState<{ node: FlameNode; at: ScreenPoint }>();
  const chosenElement = useRef<HTMLDivElement>(null);

  const nodes = useMemo(() => buildFlameTree(usage, fold), [usage, fold]);
  const colourOf = useMemo(() => colourByFile(nodes), [nodes]);
  const root = nodes[0]!;
  const focus = nodes.find((node) => node.key === focusKey) ?? root;
  const chosen = callSite ? nodes.find((node) => node.key === callSite.key) : undefined;
  useEffect(() => void chosenElement.current?.scrollIntoView({ block: 'nearest' }), [chosen?.key]);

  const bars = useMemo(() => {
    const ofBlock = block && usage.filter(({ stackId, label }) => stackId === block.stack && label === block.label);
    const lit = (ofBlock || selected) && new Set(ofBlock || selected);
    const isLit = (node: FlameNode) => !lit || node.usage.some((entry) => lit.has(entry));
    return nodes.flatMap((node, index) => {
      const place = placeNode(node, focus);
      if (!place || !node.parent || (place.width * width < NARROWEST && node !== chosen)) return [];
      return (
        <div
          key={index}
          id={`flame-${index}`}
          ref={node === chosen ? chosenElement : undefined}
          role="treeitem"
          aria-level={node.depth + 1}
          aria-selected={node === chosen}
          aria-label={`${node.name}, ${formatBytes(node.bytes)}`}
          data-node={index}
          className={isLit(node) ? 'flame-bar' : 'flame-bar flame-faded'}
          style={{
            top: node.depth * ROW_HEIGHT,
            left: `${100 * place.left}%`,
            width: `${100 * place.width}%`,
            ['--bar' as string]: colourOf(node),
          }}
        >
          {place.width * width > 40 && (
            <Fitted text={node.held && filtering ? `${node.name}, matching the filter` : node.name} />
          )}
          {place.width * width > 170 && <span className="number">{formatBytes(node.bytes)}</span>}
        </div>
      );
    });
  }, [nodes, focus, width, chosen, block, usage, selected, colourOf, filtering]);

  const nodeOf = ({ target }: { target: EventTarget }) =>
    nodes[Number((target as HTMLElement).closest<HTMLElement>('[data-node]')?.dataset.node)];

  function choose(node: FlameNode | undefined) {
    const stacks = [...new Set(node?.usage.map(({ stackId }) => stackId))];
    const site = node?.parent ? { key: node.key, name: node.name, stacks } : null;
    store.getState().chooseCallSite(site);
    if (node && !placeNode(node, focus)) setFocusKey('');
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Enter') setFocusKey(chosen && chosen !== focus ? chosen.key : '');
    else if (event.key.startsWith('Arrow')) choose(neighbour(chosen ?? root, event.key) ?? chosen);
    else return;
    event.preventDefault();
  }

  const depth = nodes.at(-1)!.depth + 1;
  return (
    <div className="flame">
      {root.children.length > 1 && (
        <p className="flame-subtotals">
          {root.children.map(({ held, name, bytes }) => (
            <span key={held} title={HOLDINGS[held!].meaning}>
              <Swatch colour={HOLDINGS[held!].colour} /> {name} <strong>{formatBytes(bytes)}</strong>
            </span>
          ))}
        </p>
      )}
      <div className="flame-scroller">
        <div
          ref={measure}
          role="tree"
          aria-label="Flame graph"
          aria-activedescendant={chosen && `flame-${nodes.indexOf(chosen)}`}
          tabIndex={0}
          className="flame-bars"
          style={{ height: depth * ROW_HEIGHT }}
          onKeyDown={onKeyDown}
          onClick={(event) => choose(nodeOf(event))}
          onDoubleClick={(event) => setFocusKey(nodeOf(event)?.key ?? '')}
          onMouseLeave={() => setHover(undefined)}
          onMouseMove={(event) => {
            const node = nodeOf(event);
            setHover(node && { node, at: { clientX: event.clientX, clientY: event.clientY } });
          }}
        >
          {bars}
        </div>
      </div>
      <div className="flame-status">
        {focus !== root && (
          <Button variant="quiet" icon={ZoomOut} onClick={() => setFocusKey('')}>
            Show all
          </Button>
        )}
        {callSite && selected ? (
          <>
            <strong className="ellipsis">{chosen?.frame?.function ?? callSite.name}</strong>
            {chosen?.frame && <FrameLink frame={chosen.frame} />}
            <span className="muted number">{amount(selected, root)}</span>
            <span className="spacer" />
            <Button
              disabled={selected.every(({ blocks }) => blocks === 0)}
              onClick={() => store.setState({ memoryView: 'blocks' })}
            >
              List its blocks
            </Button>
          </>
        ) : (
          <span className="muted">
            Width is bytes, colour is the {usage.some(({ site }) => site) ? 'file' : 'name'}. Click to select,
            double-click to zoom.
          </span>
        )}
      </div>
      {hover && (
        <Tooltip at={hover.at}>
          <strong>{hover.node.frame?.function ?? hover.node.label ?? hover.node.name}</strong>
          <span>{amount(hover.node.usage, root)}</span>
          {hover.node.held && <span className="muted">{HOLDINGS[hover.node.held].meaning}</span>}
          {hover.node.frame && <span className="muted">{fullLocation(hover.node.frame)}</span>}
          {hover.node.frame?.source && <code>{hover.node.frame.source.trim()}</code>}
        </Tooltip>
      )}
    </div>
  );
}
