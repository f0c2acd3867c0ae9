import type { Role } from '../../db/queries/insights/insights.ts';

const role = (name: string, series: number) => ({ name, series: series - 1, colour: `var(--series-${series})` });

/** A role has one colour in every tab. `series` is its place in the palette. */
export const ROLES: Record<Role, ReturnType<typeof role>> = {
  weights: role('Weights', 3),
  optimizer: role('Optimizer', 8),
  forward: role('Forward pass', 1),
  backward: role('Backward pass', 6),
  other: role('Other', 9),
};
