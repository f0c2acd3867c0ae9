import type { ReactNode } from 'react';
import './controls.css';

export type Tone = 'error' | 'warning' | 'advice' | 'ok' | 'neutral';

export function Badge({ tone = 'neutral', title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`badge tone-${tone}`} title={title}>
      {children}
    </span>
  );
}

export function Swatch({ colour, hatched = false }: { colour: string; hatched?: boolean }) {
  return <span className={hatched ? 'swatch hatched' : 'swatch'} style={{ color: colour }} aria-hidden />;
}

/** A bar that is `share` full. */
export function Meter({ share }: { share: number }) {
  return (
    <span className="meter" aria-hidden>
      {share > 0 && <span style={{ width: `${100 * share}%` }} />}
    </span>
  );
}
