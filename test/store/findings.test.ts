import { expect, it } from 'vitest';
import { BASE, MAIN, pointer, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { traceFromEvents, traceFromProcesses } from '../support/traces.ts';

function unsafeReuse(readAt: number): Scenario {
  const program = new Scenario({ source: 'x = new()\nuse(x)\npeek(x)\ny = new()\nfill(y)' });
  program.at(1).alloc(BASE);
  program.call({ type: 'event-record', event: 1, scope: { stream: MAIN } });
  program.call({ type: 'event-wait', event: 1, scope: { stream: SIDE } });
  program.at(readAt).work(SIDE, [read(BASE)]);
  program.free(BASE);
  program.at(4).alloc(BASE);
  program.at(5).work(MAIN, [write(BASE)]);
  program.call({ type: 'host-sync', scope: { stream: SIDE }, call: 'too late' });
  return program;
}

it('joins a cause that ranks share, and keeps other sites apart', async () => {
  const ranks = [2, 0, 1].map((rank) => ({ info: { rank }, events: unsafeReuse(rank === 1 ? 3 : 2).events }));
  const { source } = await traceFromProcesses(ranks);
  const findings = await source.findings();
  expect(findings.map(({ processes, count, earlier }) => [processes, count, earlier.site!.source])).toEqual([
    [[1, 0], 2, 'use(x)'],
    [[2], 1, 'peek(x)'],
  ]);
  const { rows } = await source.sql({
    query: 'SELECT earlier_block_id FROM findings WHERE process_id = 0',
    maxRows: 1,
  });
  expect((await source.block(rows[0]![0] as number))!.findings).toEqual([findings[0]!.id]);
});

it('shows both tenants, the source, and only the waits that came before', async () => {
  const { source } = await traceFromEvents(unsafeReuse(2).events);
  const [{ earlier, later, waits }] = await source.findings();
  expect([earlier.block.site.line, later.block.site.line]).toEqual([1, 4]);
  expect((await source.block(earlier.block.id))!.after).toEqual([later.block]);
  expect(later.excerpt).toMatchObject({ firstLine: 2, lines: ['use(x)', 'peek(x)', 'y = new()', 'fill(y)'] });
  expect(waits).toMatchObject([{ kind: 'event-wait', stream: earlier.streamId, waitsFor: { stream: later.streamId } }]);
});

it('blames the caller of a pool, not the pool’s own call to NVTX', async () => {
  const calls = ['main', 'Pool::allocate', 'nvtxMemRegionsRegister', 'nvtxMemRegionsRegister_impl_init', 'cuMemAlloc'];
  const events = calls.flatMap((name, index) => [
    { type: 'frame', id: index + 1, file: 'app.cu', line: index + 1, function: name, language: 'native' },
    { type: 'stack', id: index + 1, frame: index + 1, parent: index },
  ]);
  const { driver } = await traceFromEvents(events);
  const blamed = driver.all('SELECT line FROM stack_frames WHERE blamed ORDER BY stack_id');
  expect(blamed.map(({ line }) => line)).toEqual([1, 2, 1, 1, 1]);
});

it.each([
  [write(BASE), '1 KiB at 0x100000, the whole block'],
  [write(BASE, 16), "16 B at 0x100000, at the block's start"],
  [write(BASE + 512n, 16), '16 B at 0x100200, 512 B into the block'],
])('says which bytes are in conflict', async (access, bytes) => {
  const program = new Scenario();
  program.alloc(BASE);
  program.work(MAIN, [access]);
  program.work(SIDE, [read(BASE)]);
  expect(await (await traceFromEvents(program.events)).source.findings()).toMatchObject([{ bytes }]);
});

it('says in SQL how each side is known', async () => {
  const program = new Scenario();
  program.alloc(BASE);
  program.free(BASE);
  program.work(MAIN, [pointer(BASE)]);
  const { source } = await traceFromEvents(program.events);
  const { rows } = await source.sql({ query: 'SELECT earlier_known, later_known FROM findings', maxRows: 9 });
  expect(rows).toEqual([[null, 'guessed']]);
});
