// Colours and fonts are attributes, not classes, so that the picture looks the same outside the page.
import { linkHorizontal } from 'd3';
import type { FindingView } from '../../db/queries/trace-source.ts';
import { baseName } from '../ui/format.ts';
import type { Palette } from '../ui/palette.ts';
import { ByteMap } from './ByteMap.tsx';
import { BAND_HEIGHT, CARD_HEIGHT, LABEL_WIDTH, NOTE_HEIGHT, type DiagramLayout } from './diagram-layout.ts';
import { KINDS, SIDES, type Side } from './kinds.ts';
import { shorten, textWidth, wrap } from './svg-text.ts';

export interface DiagramProps {
  finding: FindingView;
  layout: DiagramLayout;
  palette: Palette;
}

/** A numbered or lettered disc. */
export function Disc({
  x,
  y,
  text,
  fill,
  palette,
}: {
  x: number;
  y: number;
  text: string;
  fill: string;
  palette: Palette;
}) {
  return (
    <g transform={`translate(${x},${y})`}>
      <circle r={7.5} fill={fill} />
      <text y={3.6} textAnchor="middle" fontSize={10.5} fontWeight={700} fill={palette.surface}>
        {text}
      </text>
    </g>
  );
}

function Card({ finding, layout, palette, side }: DiagramProps & { side: Side }) {
  const { operation, role, site } = finding[side];
  const { cardWidth: width, cards } = layout;
  const title = { fontFamily: palette.font, fontSize: 12, fontWeight: 600 };
  const body = { fontFamily: palette.font, fontSize: 11 };
  const code = { fontFamily: palette.monoFont, fontSize: 10.5 };
  const line = site?.line ? `:${site.line}` : '';
  const roleLines = wrap(role, body, width - 18, 2);
  const height = CARD_HEIGHT - (roleLines.length > 1 ? 0 : 8) - (site ? 0 : 14);
  const top = roleLines.length > 1 ? 17 : 19;
  return (
    <g transform={`translate(${cards[side].x - width / 2},${cards[side].y - height / 2})`}>
      <title>{operation}</title>
      <rect width={width} height={height} rx={7} fill={palette[`${side}-soft`]} stroke={palette[side]} />
      <Disc x={16} y={top - 4} text={String(SIDES.indexOf(side) + 1)} fill={palette[side]} palette={palette} />
      <text x={29} y={top} {...title} fill={palette.text}>
        {shorten(operation, title, width - 36)}
      </text>
      {roleLines.map((line, index) => (
        <text key={index} x={9} y={top + 16 + index * 13} {...body} fill={palette.text}>
          {line}
        </text>
      ))}
      {site && (
        <text x={9} y={height - 8} {...code} fill={palette[side]}>
          {shorten(baseName(site.file), code, width - 14 - textWidth(line, code)) + line}
        </text>
      )}
    </g>
  );
}

function Band({ layout: { band, cards }, palette }: DiagramProps) {
  const font = { fontFamily: palette.font, fontSize: 11, fontWeight: 500 };
  const code = { fontFamily: palette.monoFont, fontSize: 10 };
  const [old, fresh] = band.tenancies;
  return (
    <>
      {SIDES.map((side) => (
        <path
          key={side}
          d={`M${cards[side].x},${cards[side].y}V${band.y}`}
          stroke={palette[side]}
          strokeDasharray="2 3"
        />
      ))}
      <g transform={`translate(0,${band.y})`}>
        <text y={17} {...code} fill={palette['text-muted']}>
          {shorten(band.name, code, LABEL_WIDTH - 4)}
        </text>
        {old && fresh?.side && (
          <text x={(old.to + fresh.from) / 2} y={17} fontSize={10} textAnchor="middle" fill={palette['text-muted']}>
            freed
          </text>
        )}
        {band.tenancies.map(({ side, label, from, to }) => (
          <g key={label}>
            <rect
              x={from}
              width={Math.max(to - from, 4)}
              height={BAND_HEIGHT}
              rx={4}
              fill={side ? palette[side] : 'none'}
              stroke={side ? 'none' : palette['text-faint']}
              strokeDasharray="4 3"
            />
            <text
              x={(from + to) / 2}
              y={17}
              {...font}
              textAnchor="middle"
              fill={side ? palette.surface : palette['text-muted']}
            >
              {shorten(label, font, to - from - 8)}
            </text>
          </g>
        ))}
      </g>
    </>
  );
}

function Waits({ finding, layout, palette }: DiagramProps) {
  const font = { fontFamily: palette.font, fontSize: 11 };
  const { waits, notesY, width } = layout;
  if (waits.length === 0 && KINDS[finding.kind].ordering && finding.earlier.time !== null) {
    return (
      <text x={LABEL_WIDTH} y={notesY + 4} {...font} fill={palette['text-muted']}>
        No recent wait connects the two.
      </text>
    );
  }
  return waits.map(({ letter, from, to, detour, note }, index) => {
    const bends = detour === null ? [] : [from.x + 6, to.x - 10].map((x) => ({ x, y: detour }));
    const last = bends.at(-1) ?? from;
    const angle = (Math.atan2(to.y - last.y, to.x - last.x) * 180) / Math.PI;
    const disc =
      detour === null ? { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 } : { x: from.x + 30 + 20 * index, y: detour };
    const noteY = notesY + index * NOTE_HEIGHT;
    return (
      <g key={letter} fill={palette.ok}>
        <circle cx={from.x} cy={from.y} r={3} />
        <polyline
          points={[from, ...bends, to].map(({ x, y }) => `${x},${y}`).join(' ')}
          fill="none"
          stroke={palette.ok}
          strokeWidth={1.5}
          strokeLinejoin="round"
        />
        <path d="M2,0l-9,-4v8z" transform={`translate(${to.x},${to.y}) rotate(${angle})`} />
        <Disc {...disc} text={letter} fill={palette.ok} palette={palette} />
        <Disc x={8} y={noteY} text={letter} fill={palette.ok} palette={palette} />
        <text x={22} y={noteY + 4} {...font} fill={palette['text-muted']}>
          {shorten(note, font, width - 24)}
        </text>
      </g>
    );
  });
}

function Link({ finding, layout: { link }, palette }: DiagramProps) {
  const { from, to } = link;
  const colour = finding.severity === 'advice' ? palette.accent : palette.error;
  const label = KINDS[finding.kind].link;
  const font = { fontFamily: palette.font, fontSize: 11, fontWeight: 600 };
  const width = textWidth(label, font) + 14;
  const lift = from.y === to.y ? 17 : 0;
  return (
    <g fill={colour}>
      <path
        d={linkHorizontal()({ source: [from.x, from.y], target: [to.x - 8, to.y] })!}
        fill="none"
        stroke={colour}
        strokeWidth={2}
        strokeDasharray="6 4"
      />
      <circle cx={from.x} cy={from.y} r={3.5} />
      <path d={`M${to.x},${to.y}l-10,-5v10z`} />
      <g transform={`translate(${(from.x + to.x - 4) / 2},${(from.y + to.y) / 2 - lift})`}>
        <rect x={-width / 2} y={-10} width={width} height={20} rx={10} />
        <text y={4} {...font} textAnchor="middle" fill={palette.surface}>
          {label}
        </text>
      </g>
    </g>
  );
}

/** The contents of an `<svg>` of the layout's size. */
export function Diagram(props: DiagramProps) {
  const { layout, palette } = props;
  const font = { fontFamily: palette.font, fontSize: 12, fontWeight: 600 };
  return (
    <g fontFamily={palette.font}>
      {layout.rows.map(({ name, y }) => (
        <g key={name} transform={`translate(0,${y})`}>
          {wrap(name, font, LABEL_WIDTH - 8, 2).map((line, index, lines) => (
            <text key={index} y={4 + (index - (lines.length - 1) / 2) * 14} {...font} fill={palette.text}>
              {line}
            </text>
          ))}
          <path d={`M${LABEL_WIDTH},0H${layout.width - 6}`} stroke={palette['border-strong']} strokeWidth={2} />
          <path d={`M${layout.width},0l-8,-4v8z`} fill={palette['border-strong']} />
        </g>
      ))}
      {layout.byteMap ? (
        <ByteMap map={layout.byteMap} y={layout.band.y} width={layout.width} palette={palette} />
      ) : (
        <Band {...props} />
      )}
      <Waits {...props} />
      {SIDES.map((side) => (
        <Card key={side} side={side} {...props} />
      ))}
      <Link {...props} />
    </g>
  );
}
