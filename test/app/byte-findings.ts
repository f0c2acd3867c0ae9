// One finding of each kind that is drawn by address.
import { BASE, GRAPH_BASE, MAIN, PINNED_BASE, pointer, read, run, Scenario, write } from '../analysis/scenario.ts';

export function byteFindings(): Scenario {
  const s = new Scenario();
  const [workspace, neighbour, last, counts] = [BASE, BASE + 1024n, BASE + 0x2000n, BASE + 0x4000n];
  s.alloc(PINNED_BASE, 4096);
  s.work(MAIN, [read(PINNED_BASE, 2048)], { kind: 'copy', name: 'cuMemcpyHtoDAsync' });
  s.call({ type: 'host-access', ...write(PINNED_BASE + 1024n, 2048), declared: true, name: 'aten::fill_' });

  s.alloc(workspace, 1024, { requestedSize: 1000 });
  s.alloc(neighbour, 2048);
  s.watched(MAIN, [pointer(workspace)], [run('write', workspace, 1280)], { name: 'scatter_partials' });

  s.alloc(last, 512);
  s.watched(MAIN, [pointer(last)], [run('write', last, 576)], { name: 'fill_tiles' });

  s.alloc(counts, 4096);
  s.work(MAIN, [write(counts, 3072)]);
  s.watched(MAIN, [pointer(counts)], [run('atomic', counts, 4096)], { name: 'histogram' });

  s.alloc(GRAPH_BASE, 4096);
  s.node(1, [write(GRAPH_BASE, 4096)]);
  s.free(GRAPH_BASE);
  s.chain(1, 1);
  s.alloc(GRAPH_BASE + 1024n);
  s.node(2, [write(GRAPH_BASE + 1024n)]);
  s.chain(2, 2);
  s.launch(2);
  s.launch(1);
  s.work(MAIN, [read(GRAPH_BASE + 1024n)]);
  return s;
}
