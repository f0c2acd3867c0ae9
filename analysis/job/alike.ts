// Puts ranks with much the same figures on one line.

const TOLERANCES = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1];
const MOST_GROUPS = 8;

type Figures = readonly (number | null)[];

const isNear = (a: Figures, b: Figures, tolerance: number): boolean =>
  a.every((x, index) => {
    const y = b[index] ?? null;
    return x === null || y === null ? x === y : Math.abs(x - y) <= tolerance * Math.max(Math.abs(x), Math.abs(y));
  });

/**
 * Groups items of one kind whose figures lie within 1% of the group's first, or further apart where that would take
 * many groups. The largest first figure leads.
 */
export function groupAlike<T>(
  items: readonly T[],
  figures: (item: T) => Figures,
  kind: (item: T) => string = () => '',
): T[][] {
  const rows = items
    .map((item) => ({ item, figures: figures(item), kind: kind(item) }))
    .sort((a, b) => (b.figures[0] ?? 0) - (a.figures[0] ?? 0));
  let groups: (typeof rows)[] = [];
  for (const tolerance of TOLERANCES) {
    groups = [];
    for (const row of rows) {
      const home = groups.find(([first]) => first!.kind === row.kind && isNear(first!.figures, row.figures, tolerance));
      if (home) home.push(row);
      else groups.push([row]);
    }
    if (groups.length <= MOST_GROUPS) break;
  }
  return groups.map((group) => group.map(({ item }) => item));
}
