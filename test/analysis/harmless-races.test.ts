import { describe, expect, it } from 'vitest';
import { BASE, BLOCKING, MAIN, PINNED_BASE, read, Scenario, SIDE, write } from './scenario.ts';

const [GRADIENT, SPARE, HOST_COPY, OTHER_COPY] = [BASE, BASE + 1024n, PINNED_BASE, PINNED_BASE + 1024n];
const OPERATOR = { operator: 'aten::add_' };
const COPY = { kind: 'copy' };

/** A gradient is downloaded while the next step adds to it. */
function racingDownload(before: (s: Scenario) => void = () => {}, destination = HOST_COPY) {
  const s = new Scenario();
  for (const address of [GRADIENT, SPARE, HOST_COPY, OTHER_COPY]) s.alloc(address);
  const update = () => s.at(1).work(MAIN, [write(GRADIENT)], OPERATOR);
  const download = (to = destination, size = 1024) => s.at(2).work(SIDE, [write(to, size), read(GRADIENT, size)], COPY);
  const orderedDownload = (to = destination, size = 1024) => {
    s.waitFor(SIDE, MAIN);
    download(to, size);
  };
  update();
  s.waitFor(SIDE, MAIN);
  before(s);
  download();
  update();
  return { s, update, download, orderedDownload };
}

const severities = (s: Scenario) => s.findings().map(([kind, severity]) => `${severity} ${kind}`);

describe('a race on the source of a copy', () => {
  it.each([HOST_COPY, SPARE])('is advice once the result is overwritten unread (%s)', (destination) => {
    const { s, update, orderedDownload } = racingDownload(undefined, destination);
    orderedDownload();
    update();
    orderedDownload();
    s.sync({ stream: SIDE });
    expect(s.findings()).toEqual([['stream-race', 'advice', 2, 1]]);
  });

  it('is advice too when the copy came second', () => {
    const s = new Scenario();
    for (const address of [GRADIENT, HOST_COPY]) s.alloc(address);
    s.work(MAIN, [write(GRADIENT)], OPERATOR);
    s.work(SIDE, [write(HOST_COPY), read(GRADIENT)], COPY);
    expect(severities(s)).toEqual(['error stream-race']);
    s.work(SIDE, [write(HOST_COPY)], { kind: 'memset' });
    expect(severities(s)).toEqual(['advice stream-race']);
  });

  it.each<[string, (s: Scenario) => unknown]>([
    ['the host waited for it', (s) => s.sync({ stream: SIDE })],
    ['a kernel read it', (s) => s.work(SIDE, [read(HOST_COPY, 4)], OPERATOR)],
    ['a host function followed it', (s) => s.work(SIDE, [], { kind: 'host-function' })],
    ['a hand-written kernel followed it', (s) => s.work(SIDE, [])],
    ['another process could read it', (s) => s.call({ type: 'share', direction: 'export', ...sharedCopy })],
  ])('stays an error if, before the overwrite, %s', (_, between) => {
    const { s, orderedDownload } = racingDownload();
    between(s);
    orderedDownload();
    expect(severities(s)).toEqual(['error stream-race']);
  });

  it.each([
    ['only a part', HOST_COPY, 512],
    ['another buffer', OTHER_COPY, 1024],
  ])('stays an error if %s is overwritten', (_, to, size) => {
    const { s, orderedDownload } = racingDownload();
    orderedDownload(to, size);
    expect(severities(s)).toEqual(['error stream-race']);
  });

  it('stays an error if the overwrite is not ordered after it', () => {
    const { s } = racingDownload();
    s.work(BLOCKING, [write(HOST_COPY)], { kind: 'memset' });
    expect(severities(s)).toEqual(['error stream-race', 'error stream-race']);
  });

  it('stays an error if the last of its results is kept', () => {
    const { s, update, orderedDownload } = racingDownload();
    orderedDownload();
    update();
    expect(severities(s)).toEqual(['error stream-race']);
  });

  it.each([
    ['copy', COPY],
    ['kernel', OPERATOR],
  ])('stays an error if an earlier %s of its stream read the same bytes', (_, kind) => {
    const { s, orderedDownload } = racingDownload((s) => s.work(SIDE, [write(SPARE), read(GRADIENT)], kind));
    orderedDownload();
    expect(severities(s)).toEqual(['error stream-race']);
  });

  it('stays an error if the same wait is missing for a result that is kept', () => {
    const { s, orderedDownload } = racingDownload((s) => s.work(SIDE, [read(SPARE)], OPERATOR));
    s.work(MAIN, [write(SPARE)], OPERATOR);
    orderedDownload();
    expect(new Set(severities(s))).toEqual(new Set(['error stream-race']));
  });
});

const sharedCopy = { address: HOST_COPY, size: 1024, device: -1, key: null, offset: 0 };
