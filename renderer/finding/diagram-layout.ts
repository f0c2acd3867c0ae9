// Lays out a finding's diagram. Things stand in the order of their calls, not to scale.
import type { BlockView, FindingView, OperationView } from '../../db/queries/trace-source.ts';
import { formatBytes, fullLocation, shortLocation } from '../ui/format.ts';
import { type ByteMapLayout, layOutByteMap } from './byte-map-layout.ts';
import { actorOf, hasTwoTenants, KINDS, SIDES, tenantName, type Side } from './kinds.ts';

export const LABEL_WIDTH = 104;
export const CARD_HEIGHT = 66;
export const BAND_HEIGHT = 26;
export const BYTE_ROW_HEIGHT = BAND_HEIGHT + 4;
export const NOTE_HEIGHT = 17;

const MARK_LABEL_HEIGHT = 22;
const MOST_WAITS = 3;
const POINT_SPACING = 20;
const LINK_WIDTH = 112;
const WIDEST_CARD = 260;

interface Point {
  x: number;
  y: number;
}

export interface Tenancy {
  side: Side | null;
  label: string;
  from: number;
  to: number;
}

export interface DiagramLayout {
  width: number;
  height: number;
  rows: { name: string; y: number }[];
  /** Centres. */
  cards: Record<Side, Point>;
  cardWidth: number;
  link: { from: Point; to: Point };

  /** An arrow that has to pass the first card does so at the height `detour`. */
  waits: { letter: string; from: Point; to: Point; detour: number | null; note: string }[];
  band: { y: number; name: string; tenancies: Tenancy[] };
  /** It takes the band's place. */
  byteMap: ByteMapLayout | null;
  notesY: number;
}

type StreamNamer = (stream: number) => string;

/** The last wait of each line that connects the two streams; failing those, the last that concerns either. */
function chooseWaits({ kind, waits, earlier, later }: FindingView): OperationView[] {
  if (!KINDS[kind].ordering) return [];
  const own = [earlier.streamId, later.streamId];
  const crossing = waits.filter((wait) => wait.waitsFor && wait.waitsFor.stream !== waiterOf(wait));
  const direct = crossing.filter((wait) => own.includes(waiterOf(wait)) && own.includes(wait.waitsFor!.stream));
  const identity = (wait: OperationView) =>
    `${waiterOf(wait)} ${wait.waitsFor!.stream} ${wait.site && fullLocation(wait.site)}`;
  const latest = new Map((direct.length > 0 ? direct : crossing.slice(-1)).map((wait) => [identity(wait), wait]));
  return [...latest.values()].sort((a, b) => a.time - b.time).slice(-MOST_WAITS);
}

/** The stream that waits, or null for the host. */
const waiterOf = (wait: OperationView): number | null => (wait.kind === 'host-sync' ? null : wait.stream);

/** Says what a wait does, and why that does not order the finding's operations. */
function describeWait({ earlier, later }: FindingView, wait: OperationView, name: StreamNamer): string {
  const waiter = waiterOf(wait);
  const target = wait.waitsFor!;
  const place = wait.site ? ` (${shortLocation(wait.site)})` : '';
  const fact = `${waiter === null ? 'host' : name(waiter)} waits for ${name(target.stream)}${place}`;
  if (target.stream === earlier.streamId && target.time < (earlier.time ?? 0)) {
    return `${fact}, but only for work before 1`;
  }
  if (waiter === earlier.streamId && target.stream === later.streamId) return `${fact}, which is the other way round`;
  return fact;
}

/** The places along the band at which a block may begin or end. */
interface Stops {
  left: number;
  earlier: number;
  between: number;
  later: number;
  right: number;
}

/** How far a block reaches past the line from a card, when that operation begins or ends it. */
const OVERLAP = 20;

function tenanciesOf(finding: FindingView, stops: Stops): Tenancy[] {
  const { earlier, later, kind, size } = finding;
  const { left, between, right } = stops;
  const place = (time: number, overlap: number) => {
    if (time === earlier.time) return stops.earlier + overlap;
    if (time === later.time) return stops.later + overlap;
    if (time < (earlier.time ?? Infinity)) return left;
    return time < (later.time ?? Infinity) ? between : right;
  };
  const label = (side: Side, block: BlockView) => `${tenantName(finding, side)} · ${formatBytes(block.size)}`;
  if (hasTwoTenants(finding)) {
    return [
      { side: 'earlier', label: label('earlier', earlier.block!), from: left, to: between - OVERLAP },
      { side: 'later', label: label('later', later.block!), from: between + OVERLAP, to: right },
    ];
  }
  const block = earlier.block ?? later.block;
  if (!block) {
    const what = kind === 'shared-memory-race' ? 'the same bytes' : 'no block was recorded';
    return [{ side: null, label: size ? `${what} · ${formatBytes(size)}` : what, from: left, to: right }];
  }
  const from = Math.min(place(block.allocTime, -OVERLAP), stops.earlier - OVERLAP);
  const to = Math.max(place(block.freeTime ?? Infinity, OVERLAP), stops.earlier + OVERLAP);
  const only: Tenancy = { side: 'earlier', label: label('earlier', block), from, to };
  return to < stops.later ? [only, { side: null, label: 'freed', from: to + 4, to: right }] : [only];
}

export function layOutDiagram(finding: FindingView, width: number, streamName: StreamNamer): DiagramLayout {
  const { earlier } = finding;
  const waits = chooseWaits(finding);

  const actors = SIDES.map((side) => actorOf(finding, side));
  const nameOf = (stream: number | null) => {
    const side = SIDES.findIndex((candidate) => finding[candidate].streamId === stream);
    return actors[side] ?? (stream === null ? 'host' : streamName(stream));
  };
  const bystanders = waits
    .flatMap((wait) => [nameOf(wait.waitsFor!.stream), nameOf(waiterOf(wait))])
    .filter((name) => !actors.includes(name));
  let bottom = 0;
  const rows = [...new Set([...bystanders, ...actors])].map((name) => {
    const height = actors.includes(name) ? CARD_HEIGHT + 8 : 28;
    bottom += height;
    return { name, y: bottom - height / 2 };
  });
  const yOf = (name: string) => rows.find((row) => row.name === name)!.y;

  const moments = [...new Set(waits.flatMap((wait) => [wait.waitsFor!.time, wait.time]))].sort((a, b) => a - b);
  const before = moments.filter((time) => time < (earlier.time ?? Infinity));
  const [left, right] = [LABEL_WIDTH, width - 1];
  const room = right - 14 - left - 10 - moments.length * POINT_SPACING;
  const cardWidth = Math.min((room - LINK_WIDTH) / 2, WIDEST_CARD);
  const firstLeft = left + 10 + before.length * POINT_SPACING;
  const secondLeft = right - 14 - cardWidth;
  const linkLeft = firstLeft + cardWidth + (moments.length - before.length) * POINT_SPACING;
  const xOfMoment = (time: number) => {
    const index = moments.indexOf(time);
    return left + 10 + index * POINT_SPACING + (index < before.length ? 0 : cardWidth + 14);
  };
  const cards = {
    earlier: { x: firstLeft + cardWidth / 2, y: yOf(actors[0]!) },
    later: { x: secondLeft + cardWidth / 2, y: yOf(actors[1]!) },
  };

  const between = (firstLeft + cardWidth + secondLeft) / 2;
  const bandY = bottom + 12;
  const byteMap = layOutByteMap(finding, left, right);
  const notesY = bandY + BAND_HEIGHT + 18 + (byteMap ? (byteMap.rows - 1) * BYTE_ROW_HEIGHT + MARK_LABEL_HEIGHT : 0);
  return {
    width,
    height:
      notesY + Math.max(waits.length, KINDS[finding.kind].ordering && earlier.time !== null ? 1 : 0) * NOTE_HEIGHT - 8,
    rows,
    cards,
    cardWidth,
    link: {
      from: { x: linkLeft + (moments.length > before.length ? 14 : 0), y: cards.earlier.y },
      to: { x: secondLeft, y: cards.later.y },
    },
    waits: waits.map((wait, index) => {
      const from = { x: xOfMoment(wait.waitsFor!.time), y: yOf(nameOf(wait.waitsFor!.stream)) };
      const to = { x: xOfMoment(wait.time), y: yOf(nameOf(waiterOf(wait))) };
      const card = cards.earlier;
      const side = Math.sign(from.y + to.y - 2 * card.y) || 1;
      const detour = from.x < card.x && to.x > card.x ? card.y + side * (CARD_HEIGHT / 2 + 8) : null;
      return { letter: 'abc'[index]!, from, to, detour, note: describeWait(finding, wait, streamName) };
    }),
    band: {
      y: bandY,
      name: finding.kind === 'shared-memory-race' ? 'shared memory' : (finding.address ?? 'memory'),
      tenancies: tenanciesOf(finding, { left, earlier: cards.earlier.x, between, later: cards.later.x, right }),
    },
    byteMap,
    notesY,
  };
}
