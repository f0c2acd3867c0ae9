// What the agent's C++ may include. A module is a header and the source file of the same name.
import path from 'node:path';

/** For each module, the modules that it includes. */
type Graph = Map<string, Set<string>>;

/** A layer may include itself and those before it. */
const LAYERS = ['core', 'backends', 'frameworks'];

const layerOf = (module: string): number => LAYERS.findIndex((layer) => module.startsWith(`${layer}/`));
const moduleOf = (file: string): string => file.replace(/\.\w+$/, '');

function graphOf(sources: Map<string, string>): Graph {
  const graph: Graph = new Map([...sources.keys()].map((file) => [moduleOf(file), new Set()]));
  for (const [file, text] of sources) {
    for (const [, name = ''] of text.matchAll(/^\s*#\s*include\s*["<]([^">]+)/gm)) {
      const header = [path.posix.join(path.posix.dirname(file), name), name].find((each) => sources.has(each));
      if (header && moduleOf(header) !== moduleOf(file)) graph.get(moduleOf(file))!.add(moduleOf(header));
    }
  }
  return graph;
}

function shortestCircle(graph: Graph, start: string): string[] | undefined {
  const routes = new Map([[start, [start]]]);
  for (const [module, route] of routes) {
    for (const next of graph.get(module)!) {
      if (next === start) return route;
      if (!routes.has(next)) routes.set(next, [...route, next]);
    }
  }
  return undefined;
}

/** `sources` holds each file's text by its path under src/. Gives a line for each broken rule. */
export function includeFaults(sources: Map<string, string>): string[] {
  const graph = graphOf(sources);
  const faults = new Map<string, string>();
  for (const [module, included] of graph) {
    for (const other of included) {
      if (layerOf(other) > layerOf(module)) faults.set(`${module}>${other}`, `${module} may not include ${other}`);
    }
    const circle = shortestCircle(graph, module);
    if (circle) faults.set(circle.toSorted().join(), `a circle: ${[...circle, module].join(' → ')}`);
  }
  return [...faults.values()];
}
