// Amounts of memory as horizontal bars.
import { Swatch } from '../ui/Badge.tsx';
import { formatBytes } from '../ui/format.ts';

export interface Part {
  name: string;
  bytes: number;
  colour: string;
}

/** Reserved but free. */
export const CACHED = 'var(--insight-cached)';

const percent = (share: number) => `${100 * share}%`;

/** Parts laid end to end, on a scale whose full width is `scale` bytes. */
export function Bar({ parts, scale, tall = false }: { parts: Part[]; scale: number; tall?: boolean }) {
  return (
    <div className={tall ? 'bar bar-tall' : 'bar'} aria-hidden>
      {parts.map(
        ({ name, bytes, colour }) =>
          Boolean(bytes) && (
            <span
              key={name}
              title={`${name}: ${formatBytes(bytes)}`}
              style={{ width: percent(bytes / scale), background: colour }}
            />
          ),
      )}
    </div>
  );
}

/** The figures behind a bar. `colour` is empty for one that the bar does not draw. */
export function Figures({ parts }: { parts: Part[] }) {
  return (
    <dl className="figures">
      {parts.map(({ name, bytes, colour }) => (
        <div key={name}>
          <dt>
            {colour && <Swatch colour={colour} />}
            {name}
          </dt>
          <dd className={bytes ? undefined : 'muted'}>{formatBytes(bytes)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Ranges at their places inside a whole of `size` bytes. */
export function Strip({
  size,
  ranges,
  scale,
}: {
  size: number;
  ranges: { offset: number; size: number }[];
  scale: number;
}) {
  return (
    <div className="strip" style={{ width: percent(size / scale) }} aria-hidden>
      {ranges.map((range) => (
        <span key={range.offset} style={{ left: percent(range.offset / size), width: percent(range.size / size) }} />
      ))}
    </div>
  );
}

/** A bar from zero, which lies where the largest fall and the largest rise both fit. */
export function ChangeBar({ bytes, least, most }: { bytes: number; least: number; most: number }) {
  const at = (value: number) => (value - least) / (most - least);
  return (
    <div className="change-bar" aria-hidden>
      <span
        className={bytes > 0 ? 'rise' : 'fall'}
        style={{ left: percent(at(Math.min(bytes, 0))), width: percent(Math.abs(bytes) / (most - least)) }}
      />
      <i style={{ left: percent(at(0)) }} />
    </div>
  );
}
