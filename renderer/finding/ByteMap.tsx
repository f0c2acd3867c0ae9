import { useId } from 'react';
import type { Palette } from '../ui/palette.ts';
import type { ByteMapLayout } from './byte-map-layout.ts';
import { BAND_HEIGHT, BYTE_ROW_HEIGHT, LABEL_WIDTH } from './diagram-layout.ts';
import { shorten, textWidth } from './svg-text.ts';

interface ByteMapProps {
  map: ByteMapLayout;
  y: number;
  width: number;
  palette: Palette;
}

/** The blocks of a finding by address, with the bytes in conflict hatched. */
export function ByteMap({ map: { pieces, rows, mark }, y, width, palette }: ByteMapProps) {
  const hatching = useId();
  const font = { fontFamily: palette.font, fontSize: 11, fontWeight: 500 };
  const bold = { ...font, fontWeight: 600 };
  const bottom = (rows - 1) * BYTE_ROW_HEIGHT + BAND_HEIGHT;
  const half = textWidth(mark.label, bold) / 2;
  const labelX = Math.max(LABEL_WIDTH + half, Math.min((mark.from + mark.to) / 2, width - half - 1));
  return (
    <g transform={`translate(0,${y})`}>
      <pattern id={hatching} width={6} height={6} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width={2} height={6} fill={palette.error} opacity={0.22} />
      </pattern>
      <text y={bottom / 2 + 4} {...font} fill={palette['text-muted']}>
        by address →
      </text>
      {pieces.map(({ side, from, to, row }, index) => (
        <rect
          key={index}
          x={from + 1}
          y={row * BYTE_ROW_HEIGHT}
          width={Math.max(to - from - 2, 2)}
          height={BAND_HEIGHT}
          rx={4}
          fill={side ? palette[`${side}-soft`] : 'none'}
          stroke={side ? palette[side] : palette['text-faint']}
          strokeDasharray={side ? undefined : '4 3'}
        />
      ))}
      <rect x={mark.from + 1} width={mark.to - mark.from - 2} height={bottom} rx={4} fill={`url(#${hatching})`} />
      {pieces.map(({ side, label, labelled: { from, to }, row }, index) => (
        <text
          key={index}
          x={(from + to) / 2}
          y={row * BYTE_ROW_HEIGHT + 17}
          {...font}
          textAnchor="middle"
          fill={side ? palette.text : palette['text-muted']}
        >
          {shorten(label, font, to - from - 8)}
        </text>
      ))}
      <path
        d={`M${mark.from + 1},${bottom + 3}v4H${mark.to - 1}v-4`}
        fill="none"
        stroke={palette.error}
        strokeWidth={1.5}
      />
      <text x={labelX} y={bottom + 21} {...bold} textAnchor="middle" fill={palette.error}>
        {mark.label}
      </text>
    </g>
  );
}
