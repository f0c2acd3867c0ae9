import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { HOST } from '../../analysis/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { figures, fileOf, fixture, pickle, read } from './support.ts';

const MiB = 2 ** 20;
const T0 = 1_700_000_000_000_000;
const frames = [{ filename: 'train.py', name: 'step', line: 7 }];
const entry = (action: string, addr: number | bigint, size: number, us = 0, rest = {}) => ({
  action,
  addr,
  size,
  stream: 0,
  time_us: T0 + us,
  frames,
  ...rest,
});
const block = (size: number, state = 'active_allocated') => ({ size, requested_size: size, state, frames });
const segment = (address: number | bigint, blocks: { size: number }[], rest = {}) => ({
  address,
  total_size: blocks.reduce((sum, { size }) => sum + size, 0),
  stream: 0,
  blocks,
  ...rest,
});
const snapshot = (segments: object[], history: object[], rest = {}) =>
  fileOf(pickle({ segments, device_traces: [history], ...rest }));
const idle = (address: number | bigint, rest = {}) => segment(address, [block(2 * MiB, 'inactive')], rest);
const lifetime = (address: number | bigint, size: number, actions = ['alloc', 'free_requested', 'free_completed']) =>
  actions.map((action) => entry(action, address, size));

describe('PyTorch snapshots', () => {
  it('keeps addresses near 2^64 exact, written signed or unsigned', async () => {
    const base = 2n ** 64n - BigInt(4 * MiB);
    const history = [entry('alloc', base + 1n, 512), entry('free_completed', base + 1n - 2n ** 64n, 512)];
    const { all } = await read(snapshot([idle(base)], history));
    expect([...all('alloc'), ...all('free')].map(({ address }) => address)).toEqual([base + 1n, base + 1n]);
  });

  it('merges devices and the host by time', async () => {
    const file = snapshot([], [], {
      segments: [segment(4096, [block(512)]), segment(4096, [block(512), block(512)], { device: 1 })],
      device_traces: [[entry('alloc', 4096, 512, 3)], [entry('alloc', 4096, 512, 1), entry('alloc', 4608, 512, 9)]],
      host_segments: [segment(8192, [block(1024)])],
      host_traces: [entry('segment_alloc', 8192, 1024, 4), entry('alloc', 8192, 600, 5)],
    });
    const { all, process, notes } = await read(file);
    const order = all('alloc').map(({ device, time, size }) => [device, time, size]);
    expect(order).toEqual([
      [1, 0, null],
      [0, 2000, null],
      [HOST, 4000, 1024],
      [1, 8000, null],
    ]);
    expect(process.originUnixNs).toBe(BigInt(T0 + 1) * 1000n);
    expect(notes).toBe('');
  });

  it.each([
    ['rounded, as up to 2.15', [1024, 3000], [null, null]],
    ['requested, as from 2.16', [600, 3000], [600, 3000]],
  ])("tells whether pinned blocks' sizes are %s", async (_, [small, exact], requested) => {
    const file = snapshot([], [], {
      host_segments: [segment(8192, [block(1024)]), segment(16384, [block(3000)])],
      host_traces: [entry('alloc', 8192, small!), entry('alloc', 16384, exact!)],
    });
    const blocks = (await read(file)).all('alloc');
    expect(blocks.map(({ requestedSize }) => requestedSize)).toEqual(requested);
    expect(blocks.map(({ size }) => size)).toEqual([1024, 3000]);
  });

  it('gives a live block its annotations', async () => {
    const annotate = (user_metadata: string) => entry('annotate', 4 * MiB, 0, 0, { user_metadata });
    const [alloc, ...frees] = lifetime(4 * MiB, 512);
    const file = snapshot([idle(4 * MiB)], [alloc!, annotate('saved'), ...frees, annotate('too late')]);
    const { all, notes } = await read(file);
    expect(all('label')).toEqual([{ type: 'label', address: BigInt(4 * MiB), device: 0, label: 'saved' }]);
    expect(notes).toBe('');
  });

  it('recovers blocks that were live or pending, and segments since released', async () => {
    const history = [
      entry('free_completed', 4 * MiB, 1000),
      ...lifetime(4 * MiB + 1024, 2000, ['free_requested', 'free_completed']),
      entry('segment_free', 4 * MiB, 2 * MiB),
    ];
    const file = snapshot([segment(8 * MiB, [block(2 * MiB)])], history);
    expect(await figures(file)).toEqual([[0, 0, 2 * MiB + 3000, 2 * MiB + 2048, 4 * MiB]]);
    expect((await read(file)).process.startsMidRun).toBe(true);
  });

  it('undoes the mapping and unmapping of expandable segments', async () => {
    const final = segment(10 * MiB, [block(6 * MiB, 'inactive')], { is_expandable: true });
    const history = [entry('segment_map', 14 * MiB, 4 * MiB), entry('segment_unmap', 16 * MiB, 2 * MiB)];
    const { all } = await read(snapshot([final], history));
    expect(all('segment-add')[0]).toMatchObject({ size: 4 * MiB, preexisting: true, registration: 'virtual' });
    expect(all('settings')).toMatchObject([{ conf: 'expandable_segments:True' }]);
  });

  it('gives a traced block the private pool that its segment ends up in', async () => {
    const history = [entry('segment_alloc', 4096, 2 * MiB), ...lifetime(4096, 512)];
    const { all } = await read(snapshot([idle(4096, { segment_pool_id: [1, 0] })], history));
    expect(all('pool').find(({ id }) => id === all('alloc')[0]!.pool)).toMatchObject({ graphPrivate: true });
  });

  it.each([
    ['free_requested', ['alloc', 'free_completed'], [0, 2, 512, 512, 2 * MiB]],
    ['free_completed', ['alloc', 'free_requested'], [0, 2, 512, 512, 2 * MiB]],
    ['frees', ['alloc'], [0, 0, 0, 0, 2 * MiB]],
    ['allocations', ['free_requested', 'free_completed'], [0, 0, 0, 0, 2 * MiB]],
  ])('says when the history leaves out %s', async (what, actions, peaks) => {
    const file = snapshot([idle(4096)], [...lifetime(4096, 512, actions), ...lifetime(4096, 512, actions)]);
    expect(await figures(file)).toEqual([peaks]);
    expect((await read(file)).notes).toContain(`leaves out ${what}`);
  });

  it('gives no reserved peak when segment entries are missing', async () => {
    const file = snapshot([], [entry('segment_alloc', 4096, 2 * MiB), ...lifetime(4096, 512)]);
    expect(await figures(file)).toEqual([[0, 1, 512, 512, null]]);
  });

  it('reads OOM entries, labels and annotations, and passes over unknown actions', async () => {
    const mark = (stage: string, us: number) => ({ stage, name: 'step', device: 0, time_us: T0 + us });
    const history = [
      entry('alloc', 4096, 512, 10, { user_metadata: 'kv cache', compile_context: 'N/A', unknown: { a: [1.5] } }),
      entry('annotate', 4096, 0, 11),
      { action: 'oom', device_free: 5e10, size: 9000, stream: 0, time_us: T0 + 20 },
    ];
    const external_annotations = [
      mark('START', 1),
      mark('END', 2),
      mark('START', 5),
      mark('END', 15),
      mark('START', 16),
    ];
    const { all } = await read(snapshot([segment(4096, [block(512)])], history, { external_annotations }));
    expect(all('alloc')).toMatchObject([{ label: 'kv cache' }]);
    expect(all('oom')).toMatchObject([{ size: 9000, deviceFreeBytes: 5e10 }]);
    expect(all('range').map(({ start, time }) => [start, time])).toEqual([
      [0, 5000],
      [6000, 10_000],
    ]);
  });

  it('completes the settings from the values in force', async () => {
    const allocator_settings = {
      PYTORCH_CUDA_ALLOC_CONF: 'garbage_collection_threshold:0.5',
      garbage_collection_threshold: 0.5,
      max_split_size: 32 * MiB,
      roundup_power2_divisions: { 1: 4, 2: 4 },
    };
    const [settings] = (await read(snapshot([], [], { allocator_settings }))).events;
    const conf = 'garbage_collection_threshold:0.5,max_split_size_mb:32,roundup_power2_divisions:4';
    expect(settings).toEqual({ type: 'settings', conf });
  });

  it('reads the 2.0 layout, and a bare list of segments', async () => {
    const old = { size: 1024, state: 'active_allocated', history: [{ addr: 4608, real_size: 1000, frames }] };
    const trace = await read(fileOf(pickle([segment(4096, [block(512, 'inactive'), old])])));
    const [alloc] = trace.all('alloc');
    expect(alloc).toMatchObject({ address: 4608n, requestedSize: 1000, size: 1024 });
    expect(trace.frames(alloc!.stack)).toMatchObject([{ file: 'train.py', line: 7, language: 'python' }]);
    expect(trace.process.sees).toMatchObject({ clock: false, lifetimes: false, accesses: false });
  });

  it('honours later references to entries that were packed, and keys set one at a time', async () => {
    const cycle = lifetime(4096, 512);
    const root = { segments: [idle(4096)], device_traces: [[...cycle, ...cycle]] };
    const batched = await read(fileOf(pickle(root)));
    expect(batched.all('alloc').map(({ stack }) => batched.frames(stack)[0]?.function)).toEqual(['step', 'step']);
    expect((await read(fileOf(pickle(root, { oneAtATime: true })))).events).toEqual(batched.events);
  });

  it('takes the rank from the content, else the name', async () => {
    const rankOf = async (name: string, rest = {}) =>
      (await read(fileOf(pickle({ segments: [], ...rest }), name))).process.rank;
    expect(await rankOf('rank12_snapshot.pickle')).toBe(12);
    expect(await rankOf('rank12_snapshot.pickle', { rank: 3 })).toBe(3);
    expect(await rankOf('lora_rank_8.pickle')).toBeNull();
  });
});

describeNeeding('python', 'pickles that Python wrote', () => {
  const plain = fixture('pytorch/plain.pickle');
  const rewritten = (expression: string) => {
    const code = `import pickle, pickletools, sys; s = pickle.load(open(sys.argv[1], 'rb')); sys.stdout.buffer.write(${expression})`;
    return fileOf(execFileSync('python3', ['-c', code, plain], { maxBuffer: 64 * MiB }));
  };

  it.each([
    'pickle.dumps(s, 2)',
    'pickle.dumps(s, 3)',
    'pickle.dumps(s, 5)',
    'pickletools.optimize(pickle.dumps(s, 2))',
    'pickle.dumps(eval(repr(s)), 4)',
    'pickle.dumps({**s, "extra": [b"x", {1}, frozenset({2}), (1, 2, 3, 4), 2**200, None, bytearray(2)]}, 5)',
  ])('%s', async (expression) => {
    expect((await read(rewritten(expression))).events).toEqual((await read(plain)).events);
  });

  it('reads a stack longer than one batch of the pickler', async () => {
    const history = `[{"action": "alloc", "addr": 512, "size": 1, "frames": s["device_traces"][0][0]["frames"][:1] * 2500}]`;
    const { all } = await read(rewritten(`pickle.dumps({"segments": s["segments"], "device_traces": [${history}]})`));
    const parents = new Map(all('stack').map(({ id, parent }) => [id, parent]));
    let depth = 0;
    for (let node = all('alloc').at(-1)!.stack; node !== 0; node = parents.get(node)!) depth++;
    expect(depth).toBe(2500);
  });

  it.each([0, 1])('names protocol %i', async (protocol) => {
    await expect(read(rewritten(`pickle.dumps(s, ${protocol})`))).rejects.toThrow('protocol 0 or 1');
  });
});
