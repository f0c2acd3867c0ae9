import { area, bisector, curveLinear, curveStepAfter, greatest, line, max, scaleLinear } from 'd3';
import { useState, type MouseEvent } from 'react';
import { Swatch } from '../ui/Badge.tsx';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatCount } from '../ui/format.ts';
import { Tooltip, type ScreenPoint } from '../ui/Tooltip.tsx';
import { useSize } from '../ui/useSize.ts';

type Point = [x: number, bytes: number];

export interface Line {
  name: string;
  colour: string;
  points: Point[];
  look?: 'filled' | 'dashed';
}

interface LineChartProps {
  label: string;
  lines: Line[];
  /** What the horizontal axis counts. */
  unit: string;
  stepped?: boolean;
  limit?: { name: string; bytes: number };
  /** Called with the index of the first line's point that was clicked. */
  onPick?(index: number): void;
}

const HEIGHT = 220;
const MARGIN = { top: 10, right: 14, bottom: 38, left: 64 };
const MOST_DOTS = 30;
const nearest = bisector((point: Point) => point[0]).center;

/** Bytes over a count, with a legend and a read-out under the pointer. */
export function LineChart({ label, lines, unit, stepped = false, limit, onPick }: LineChartProps) {
  const [ref, { width }] = useSize();
  const [hover, setHover] = useState<(ScreenPoint & { index: number }) | null>(null);
  const guide = greatest(lines, ({ points }) => points.length)!.points;
  const all = lines.flatMap(({ points }) => points);
  const x = scaleLinear([guide[0]?.[0] ?? 0, max(all, ([at]) => at) ?? 1], [MARGIN.left, width - MARGIN.right]);
  const highest = Math.max(max(all, ([, bytes]) => bytes) ?? 0, limit?.bytes ?? 0, 1024);
  // Ticks are round in the binary unit that labels them.
  const tick = 2 ** Math.ceil(Math.log2(highest / 6));
  const ticks = Array.from({ length: Math.floor(highest / tick) + 2 }, (_, index) => index * tick);
  const y = scaleLinear([0, ticks.at(-1)!], [HEIGHT - MARGIN.bottom, MARGIN.top]);
  const curve = stepped ? curveStepAfter : curveLinear;
  const [across, up] = [([at]: Point) => x(at), ([, bytes]: Point) => y(bytes)];
  const hovered = hover && guide[hover.index];

  function follow({ clientX, clientY, currentTarget }: MouseEvent<SVGSVGElement>) {
    setHover({
      clientX,
      clientY,
      index: nearest(guide, x.invert(clientX - currentTarget.getBoundingClientRect().left)),
    });
  }

  return (
    <figure className="line-chart" ref={ref}>
      <figcaption>
        {lines.map(({ name, colour }) => (
          <span key={name}>
            <Swatch colour={colour} /> {name}
          </span>
        ))}
      </figcaption>
      <svg
        role="img"
        aria-label={label}
        width="100%"
        height={HEIGHT}
        className={onPick && 'pickable'}
        onMouseMove={follow}
        onMouseLeave={() => setHover(null)}
        onClick={() => hover && onPick?.(hover.index)}
      >
        {width > 0 && (
          <>
            {ticks.map((bytes) => (
              <g key={bytes} transform={`translate(0 ${y(bytes)})`}>
                <line className="grid" x1={MARGIN.left} x2={width - MARGIN.right} />
                <text x={MARGIN.left - 8} dy="0.32em" textAnchor="end">
                  {bytes ? formatBytes(bytes) : 0}
                </text>
              </g>
            ))}
            {x
              .ticks(width / 110)
              .filter(Number.isInteger)
              .map((at) => (
                <text
                  key={at}
                  x={x(at)}
                  y={HEIGHT - MARGIN.bottom + 16}
                  textAnchor={x(at) > width - 30 ? 'end' : 'middle'}
                >
                  {formatCount(at)}
                </text>
              ))}
            <text x={(MARGIN.left + width) / 2} y={HEIGHT - 4} textAnchor="middle">
              {unit}
            </text>
            {lines.map(({ name, colour, points, look }) => (
              <g key={name} style={{ color: colour }}>
                {look === 'filled' ? (
                  <path className="filled" d={area(across, y(0), up).curve(curve)(points) ?? ''} />
                ) : (
                  <path className={`stroked ${look ?? ''}`} d={line(across, up).curve(curve)(points) ?? ''} />
                )}
                {!stepped &&
                  points.length <= MOST_DOTS &&
                  points.map((point) => <circle key={point[0]} cx={across(point)} cy={up(point)} r={3} />)}
              </g>
            ))}
            {limit && (
              <g className="limit" transform={`translate(0 ${y(limit.bytes)})`}>
                <line x1={MARGIN.left} x2={width - MARGIN.right} />
                <text x={MARGIN.left + 6} y={14}>
                  {limit.name}: {formatBytes(limit.bytes)}
                </text>
              </g>
            )}
            {hovered && <line className="cursor" x1={across(hovered)} x2={across(hovered)} y1={MARGIN.top} y2={y(0)} />}
          </>
        )}
      </svg>
      {hovered && (
        <Tooltip at={hover}>
          <strong>
            {unit} {formatCount(hovered[0])}
          </strong>
          <Facts
            facts={lines.map(({ name, points }) => [name, points[hover.index] && formatBytes(points[hover.index]![1])])}
          />
        </Tooltip>
      )}
    </figure>
  );
}
