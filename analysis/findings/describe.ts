// Turns a group of conflicts into the finding that is stored.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import type { Frame } from '../events.ts';
import { roleOf } from '../explain/roles.ts';
import type { Block, Finding, FindingBuffer, FindingSide, LinePair, Place } from '../records.ts';
import { FINDING_KINDS, SEVERITIES } from '../records.ts';
import { sumOf } from '../sum.ts';
import type { Group } from './causes.ts';
import type { Conflict } from './conflict.ts';
import type { Report, ReportSide } from './report.ts';
import { assignedName, callInHook, lineOf } from './source-names.ts';

const MOST_PAIRS_NAMED = 3;

/** Most severe first. */
export const rankOf = ({ severity, kind }: Pick<Finding, 'severity' | 'kind'>): number =>
  SEVERITIES.indexOf(severity) * FINDING_KINDS.length + FINDING_KINDS.indexOf(kind);

const placeOf = (frame: Frame | null): Place | null =>
  frame && { file: frame.file, line: frame.line, function: frame.function };

function pairOf(catalog: Catalog, { kind, severity, earlier, later }: Report): LinePair {
  const end = ({ operation, stack, forwardStack }: FindingSide) => ({
    operation,
    site: placeOf(catalog.site(stack) ?? catalog.site(forwardStack)),
  });
  return { kind, severity, earlier: end(earlier), later: end(later) };
}

/** A wait goes beside a graph's launch, so that is blamed. Its role says which of the graph's nodes is meant. */
function sideOf(catalog: Catalog, { nodeStack, access, ...side }: ReportSide): FindingSide {
  const called = access && side.kernel !== null && callInHook(catalog, nodeStack ?? side.stack, side.operation);
  if (called) side = { ...side, operation: called, role: `${side.role}, in a hook` };
  if (nodeStack === undefined) return side;
  const line = nodeStack === side.stack ? '' : lineOf(catalog.workSite(nodeStack, side.forwardStack), '');
  return { ...side, role: `${side.role}, in a graph${line && ` (the node from ${line})`}` };
}

function bufferOf(catalog: Catalog, { allocStack, requestedSize, size }: Block): FindingBuffer {
  const site = catalog.site(allocStack);
  const frames = catalog.frames(allocStack);
  const siteFrames = frames.map((frame) => ({ ...frame, library: isLibraryFrame(frame), source: null }));
  const role = roleOf(siteFrames, siteFrames[site ? frames.indexOf(site) : -1] ?? null);
  // Below a Python library's frames, the block may be any temporary of the call.
  const isDirect = site === frames[0] || site?.language === 'native';
  const variable = isDirect ? assignedName(catalog, site) : undefined;
  return { variable: variable ?? null, role, size: requestedSize ?? size, site: placeOf(site) };
}

/** The side that reads takes in the doubtful value itself. Between two writes, whatever reads next does. */
function consumerOf(catalog: Catalog, { report, nextReader }: Conflict): Place | null {
  const sides = report.kind === 'unsafe-reuse' ? [report.earlier, report.later] : [report.later, report.earlier];
  const side = sides.find(({ access }) => access?.mode === 'read' || access?.mode === 'read-write');
  const reader = side ? { ...side, stack: side.nodeStack ?? side.stack } : nextReader;
  return reader ? placeOf(catalog.workSite(reader.stack, reader.forwardStack)) : null;
}

function alsoCured(catalog: Catalog, others: Conflict[], isWait: boolean): string {
  if (others.length === 0) return '';
  const line = ({ stack, forwardStack, operation }: FindingSide) =>
    lineOf(catalog.workSite(stack, forwardStack), operation);
  const pairs = [...new Set(others.map(({ report }) => `${line(report.earlier)} with ${line(report.later)}`))];
  const rest = pairs.length > MOST_PAIRS_NAMED ? `, and ${pairs.length - MOST_PAIRS_NAMED} more` : '';
  return ` The same ${isWait ? 'wait' : 'line'} also orders ${pairs.slice(0, MOST_PAIRS_NAMED).join(', ')}${rest}.`;
}

export function describeGroup(catalog: Catalog, { proposal, conflicts, clusters, replayed }: Group): Finding {
  const isFixed = ({ report }: Conflict) => Number(report === proposal.report);
  const ranked = conflicts.toSorted((a, b) => rankOf(a.report) - rankOf(b.report) || isFixed(b) - isFixed(a));
  const [first, ...others] = ranked as [Conflict, ...Conflict[]];
  const { kind, severity, message, device, address, size, earlier, later } = first.report;
  const isWhole = [...clusters].flatMap((cluster) => cluster.conflicts).length === conflicts.length;
  const count = sumOf<{ count: number }>(isWhole ? clusters : conflicts, (each) => each.count);
  const blocks = new Map<string, Block>();
  for (const [line, block] of ranked.flatMap(({ buffers }) => [...buffers]))
    if (!blocks.has(line)) blocks.set(line, block);
  return {
    ...{ kind, severity, message, device, address, size },
    count: Math.max(1, count),
    earlier: sideOf(catalog, earlier),
    later: sideOf(catalog, later),
    fix: proposal.fix + alsoCured(catalog, others, proposal.effect?.type !== 'hold'),
    edit: proposal.edit,
    cause: {
      site: placeOf(proposal.site),
      replayed,
      covers: ranked.map(({ report }) => pairOf(catalog, report)),
      formerly: [...clusters].map(({ report }) => pairOf(catalog, report)),
      buffers: severity === 'advice' ? [] : [...blocks.values()].map((block) => bufferOf(catalog, block)),
      consumer: severity === 'advice' ? null : consumerOf(catalog, first),
    },
  };
}
