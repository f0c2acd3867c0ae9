import { useMemo } from 'react';
import { useTrace, useWorkspace } from '../state/context.ts';
import type { Colouring } from '../state/store.ts';
import { Swatch } from '../ui/Badge.tsx';
import { usePalette } from '../ui/palette.ts';
import './blocks.css';
import { colourScheme, type ColourScheme } from './colouring.ts';

export function useColourScheme(): ColourScheme {
  const { overview } = useTrace();
  const colouring = useWorkspace((state) => state.colouring);
  const palette = usePalette();
  return useMemo(() => colourScheme(colouring, overview, palette), [colouring, overview, palette]);
}

export function ColouringPicker() {
  const { store } = useTrace();
  const colouring = useWorkspace((state) => state.colouring);
  return (
    <label className="field">
      Colour
      <select
        aria-label="Colour by"
        value={colouring}
        onChange={(event) => store.setState({ colouring: event.target.value as Colouring })}
      >
        <option value="registration">Kind</option>
        <option value="pool">Pool</option>
        <option value="stack">Stack</option>
        <option value="age">Age</option>
      </select>
    </label>
  );
}

const MOST_ENTRIES = 10;

/** The entries that a legend needs for blocks. */
export function BlockLegend() {
  const { legend } = useColourScheme();
  return (
    <>
      {legend.slice(0, MOST_ENTRIES).map(({ label, colours }) => (
        <li key={label}>
          <span className="legend-run">
            {colours.map((colour) => (
              <Swatch key={colour} colour={colour} />
            ))}
          </span>
          {label}
        </li>
      ))}
      {legend.length > MOST_ENTRIES && <li>and {legend.length - MOST_ENTRIES} more</li>}
      <li title="Freed by its owner, but not yet reusable">
        <Swatch colour="var(--text-muted)" hatched />
        Pending free
      </li>
    </>
  );
}
