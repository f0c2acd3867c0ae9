// The diagram with all that a bug report needs around it: the message, both lines and the fix.
import { shortLocation } from '../ui/format.ts';
import { Diagram, Disc, type DiagramProps } from './Diagram.tsx';
import { KINDS, SIDES } from './kinds.ts';
import { shorten, textWidth, wrap, type Font } from './svg-text.ts';

const MARGIN = 24;
const LINE = 18;

export function Poster(props: DiagramProps) {
  const { finding, layout, palette } = props;
  const { width } = layout;
  const body = { fontFamily: palette.font, fontSize: 13 };
  const code = { fontFamily: palette.monoFont, fontSize: 12 };
  const message = wrap(finding.message + (finding.bytes ? ` In conflict: ${finding.bytes}.` : ''), body, width, 3);
  const fix = wrap(finding.fix.replaceAll('`', ''), body, width - 32, 6);
  const sides = SIDES.filter((side) => finding[side].site);

  const diagramY = 34 + message.length * LINE;
  const sidesY = diagramY + layout.height + 30;
  const fixY = sidesY + sides.length * (2 * LINE + 6) + 4;
  const height = fixY + fix.length * LINE + 12;
  const paragraph = (lines: string[], x: number, y: number, font: Font) =>
    lines.map((line, index) => (
      <text key={index} x={x} y={y + index * LINE} {...font} fill={palette.text}>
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
        {sides.map((side, index) => {
          const site = finding[side].site!;
          const known = finding[side].known ? ` (${finding[side].known})` : '';
          return (
            <g key={side} transform={`translate(0,${sidesY + index * (2 * LINE + 6)})`}>
              <Disc x={8} y={-4} text={String(SIDES.indexOf(side) + 1)} fill={palette[side]} palette={palette} />
              <text x={32} {...code} fill={palette[side]}>
                {shorten(`${shortLocation(site)} in ${site.function}`, code, width - 32 - textWidth(known, code)) +
                  known}
              </text>
              {paragraph([shorten(site.source?.trim() ?? '', code, width - 32)], 32, LINE, code)}
            </g>
          );
        })}
        <text y={fixY} {...body} fontWeight={600} fill={palette.ok}>
          Fix
        </text>
        {paragraph(fix, 32, fixY, body)}
        <text x={width} y={height} fontSize={10} textAnchor="end" fill={palette['text-faint']}>
          In the order of the calls on the host, not to scale
        </text>
      </g>
    </svg>
  );
}
