// The diagram with all that a bug report needs around it: the message, both lines and the fix.
import { sum } from 'd3';
import { timesSeen } from '../../db/queries/finding-markdown.ts';
import { tellingPath } from '../../db/queries/source-path.ts';
import { fullLocation } from '../ui/format.ts';
import { Diagram, Disc, type DiagramProps } from './Diagram.tsx';
import { KINDS, SIDES } from './kinds.ts';
import { wrap, type Font } from './svg-text.ts';

const MARGIN = 24;
const LINE = 18;
/** Of any one text. Only generated code is longer. */
const MOST_LINES = 24;
const INDENT = 32;

export function Poster(props: DiagramProps) {
  const { finding, layout, palette } = props;
  const { width } = layout;
  const body = { fontFamily: palette.font, fontSize: 13 };
  const code = { fontFamily: palette.monoFont, fontSize: 12 };
  const indented = (text: string, font: Font) => wrap(text, font, width - INDENT, MOST_LINES);
  const told = [finding.message, finding.bytes && `In conflict: ${finding.bytes}.`, timesSeen(finding.count)];
  const message = wrap(told.filter(Boolean).join(' '), body, width, MOST_LINES);
  const fix = indented(finding.fix.replaceAll('`', ''), body);
  const sides = SIDES.flatMap((side) => {
    const { site, known } = finding[side];
    if (!site) return [];
    const location = fullLocation({ file: tellingPath(site.file), line: site.line });
    const place = indented(`${location}${site.function && ` in ${site.function}`}${known ? ` (${known})` : ''}`, code);
    return { side, place, source: site.source ? indented(site.source.trim(), code) : [] };
  });
  const heightOf = (some: typeof sides) => sum(some, ({ place, source }) => (place.length + source.length) * LINE + 6);

  const diagramY = 34 + message.length * LINE;
  const sidesY = diagramY + layout.height + 30;
  const fixY = sidesY + heightOf(sides) + 4;
  const height = fixY + fix.length * LINE + 12;
  const paragraph = (lines: string[], x: number, y: number, font: Font, fill = palette.text) =>
    lines.map((line, index) => (
      <text key={index} x={x} y={y + index * LINE} {...font} fill={fill}>
        {line}
      </text>
    ));

  return (
    <svg width={width + 2 * MARGIN} height={height + 2 * MARGIN} fontFamily={palette.font}>
      <rect width="100%" height="100%" fill={palette.surface} />
      <g transform={`translate(${MARGIN},${MARGIN})`}>
        <text y={14} fontSize={17} fontWeight={600} fill={palette.text}>
          {KINDS[finding.kind].title}
        </text>
        <text x={width} y={13} fontSize={11} textAnchor="end" fill={palette['text-muted']}>
          Memlane · {finding.severity} · {finding.kind}
        </text>
        {paragraph(message, 0, 36, body)}
        <g transform={`translate(0,${diagramY})`}>
          <Diagram {...props} />
        </g>
        <path d={`M0,${sidesY - 22}H${width}`} stroke={palette.border} />
        {sides.map(({ side, place, source }, index) => (
          <g key={side} transform={`translate(0,${sidesY + heightOf(sides.slice(0, index))})`}>
            <Disc x={8} y={-4} text={String(SIDES.indexOf(side) + 1)} fill={palette[side]} palette={palette} />
            {paragraph(place, INDENT, 0, code, palette[side])}
            {paragraph(source, INDENT, place.length * LINE, code)}
          </g>
        ))}
        <text y={fixY} {...body} fontWeight={600} fill={palette.ok}>
          Fix
        </text>
        {paragraph(fix, INDENT, fixY, body)}
        <text x={width} y={height} fontSize={10} textAnchor="end" fill={palette['text-faint']}>
          In the order of the calls on the host, not to scale
        </text>
      </g>
    </svg>
  );
}
