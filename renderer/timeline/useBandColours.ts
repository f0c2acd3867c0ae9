import { useMemo } from 'react';
import { useTrace, useWorkspace } from '../state/context.ts';
import { usePalette } from '../ui/palette.ts';
import { ROLES } from '../ui/roles.ts';
import { useQuery } from '../ui/useQuery.ts';

/** By name, largest first. */
export type BandColours = ReadonlyMap<string, string>;

/**
 * The chosen device's bands have colours, and keep them on every curve, so that one legend serves all.
 * Undefined until they are known.
 */
export function useBandColours(wanted: boolean): BandColours | undefined {
  const { insights } = useTrace();
  const by = useWorkspace((state) => (wanted ? state.stacking : null));
  const device = useWorkspace((state) => state.device);
  const { series } = usePalette();
  const { data } = useQuery(
    async () => by && device && insights.stackedUsage({ ...device, from: 0, to: 0, pixels: 1, by }),
    [insights, by, device?.process, device?.device],
  );
  return useMemo(() => {
    if (!data) return undefined;
    const bands = data.bands.toSorted((a, b) => a.rank - b.rank);
    const roleNamed = (name: string) => Object.values(ROLES).find((role) => role.name.toLowerCase() === name);
    const placeOf = (name: string, rank: number) => (by === 'role' ? roleNamed(name)?.series : undefined) ?? rank;
    return new Map(bands.map(({ name, rank }) => [name, series[placeOf(name, rank) % series.length]!]));
  }, [by, data, series]);
}
