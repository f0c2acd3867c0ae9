/** The first item with each key, in order. Keys are compared as JSON. */
export const distinct = <T>(items: T[], key: (item: T) => unknown): T[] =>
  [...Map.groupBy(items, (item) => JSON.stringify(key(item))).values()].map(([first]) => first!);
