import { describe, expect, it } from 'vitest';
import { BASE, MAIN, PINNED_BASE, pointer, read, run, Scenario, SIDE, write } from './scenario.ts';

const FLAG = PINNED_BASE + 1024n;
const SOURCE = [
  'with torch.cuda.stream(side): pinned.copy_(x)',
  'total = pinned[0]',
  'while not pinned[0]: pass',
  'while True:',
  '    if pinned[0]: break',
].join('\n');

function program(info = {}) {
  const s = new Scenario({ deep: true, source: SOURCE, ...info });
  for (const block of [BASE, PINNED_BASE, FLAG]) s.alloc(block);
  const copy = { kind: 'copy', name: 'cuMemcpyAsync' };
  const access = (mode, address = PINNED_BASE, more = {}, line = 2) =>
    s.at(line).call({ type: 'host-access', address, size: 1, dense: true, mode, declared: false, name: null, ...more });
  return Object.assign(s, {
    access,
    upload: (stream = MAIN) => s.work(stream, [write(BASE), read(PINNED_BASE, 512)], copy),
    download: (size = 512, stream = MAIN) => s.work(stream, [read(BASE), write(PINNED_BASE, size)], copy),
  });
}

describe('host-race', () => {
  it.each([
    ['download', 'read', true],
    ['download', 'write', true],
    ['upload', 'write', true],
    ['upload', 'read', false],
  ])('in a queued %s, a host %s: %s', (direction, mode, races) => {
    const s = program();
    const copy = s[direction]();
    s.access(mode);
    expect(s.findings()).toEqual(races ? [['host-race', 'error', copy, 2]] : []);
  });

  it('names the bytes, how each side is known, and the wait', () => {
    const s = program();
    s.at(1).download(512, SIDE);
    s.access('read', PINNED_BASE + 500n, { size: 100, declared: true, name: 'aten::sum' });
    expect(s.analyse().findings).toMatchObject([
      {
        address: PINNED_BASE + 500n,
        size: 12,
        earlier: { known: 'observed', stream: SIDE },
        later: { known: 'declared', operation: 'aten::sum', stream: null },
        edit: { code: 'side.synchronize()', place: 'before', line: 2 },
      },
    ]);
  });

  it('spares other bytes, and work that the host has waited for through another stream', () => {
    const s = program();
    s.download();
    s.access('write', PINNED_BASE + 512n);
    s.waitFor(SIDE, MAIN);
    s.sync({ stream: SIDE });
    s.access('write');
    expect(s.findings()).toEqual([]);
  });

  it('needs a scattered access to lie wholly within the copy', () => {
    const s = program();
    const copy = s.download();
    s.access('write', PINNED_BASE, { size: 1024, dense: false });
    expect([s.findings(), s.limit('pinned-in-flight')]).toEqual([[], [copy]]);
    s.access('write', PINNED_BASE, { size: 512, dense: false });
    expect(s.findings()).toHaveLength(1);
  });

  it.each([
    [2, 1],
    [3, 0],
    [5, 0],
    [99, 0],
  ])('takes a read of a copied word on line %i for %i race', (line, races) => {
    const s = program();
    s.download(4);
    s.access('read', PINNED_BASE, {}, line);
    expect(s.findings()).toHaveLength(races);
  });

  it('lets a kernel that writes a flag announce what precedes it, and nothing later', () => {
    const s = program();
    s.upload();
    s.watched(MAIN, [pointer(FLAG)], [run('write', FLAG, 8)]);
    s.access('read', FLAG);
    s.access('write');
    expect(s.findings()).toEqual([]);
    const again = s.upload();
    s.access('write');
    expect(s.findings()).toEqual([['host-race', 'error', again, 2]]);
  });

  it.each([
    ['write', 'read'],
    ['read', 'write'],
  ])("sees through a kernel's %s of mapped data", (kernelMode, hostMode) => {
    const s = program();
    const kernel = s.watched(MAIN, [pointer(PINNED_BASE)], [run(kernelMode, PINNED_BASE)]);
    s.access(hostMode);
    expect(s.findings()).toEqual([['host-race', 'error', kernel, 2]]);
  });

  it.each([
    ['a host function', (s) => s.work(MAIN, [], { kind: 'host-function' })],
    ['a wait for a value', (s) => s.call({ type: 'event-wait', event: null, scope: { stream: MAIN } })],
    ['a kernel that reads a flag', (s) => s.watched(MAIN, [pointer(FLAG)], [run('read', FLAG, 4)])],
  ])('lets %s hold back the work behind it, on its own stream and until it is done', (_, addGate) => {
    const s = program();
    addGate(s);
    const held = s.upload();
    s.access('write');
    expect([s.findings(), s.limit('pinned-in-flight')]).toEqual([[], [held]]);
    const beside = s.work(SIDE, [read(PINNED_BASE)], { kind: 'copy' });
    s.access('write');
    s.sync({ context: 1 });
    const after = s.upload();
    s.access('write');
    expect(s.findings().map(([, , earlier]) => earlier)).toEqual([beside, after]);
  });
});

describe('pinned-in-flight', () => {
  const remedyOf = (s) => s.analyse().unseen.find(({ kind }) => kind === 'pinned-in-flight')?.remedy;

  it('points a plain recording to --deep', () => {
    const s = program({ deep: false });
    s.upload();
    expect(remedyOf(s)).toContain('--deep');
  });

  it('holds in a deep recording only what was not watched', () => {
    const s = program();
    const upload = s.upload();
    s.emit({ type: 'host-unwatched', address: PINNED_BASE + 512n, size: 4096, gap: 'lapse' });
    expect(s.limit('pinned-in-flight')).toBeUndefined();
    s.emit({ type: 'host-unwatched', address: 0n, size: 2 ** 52, gap: 'process' });
    expect(s.limit('pinned-in-flight')).toEqual([upload]);
    expect(remedyOf(s)).not.toContain('--deep');
  });
});
