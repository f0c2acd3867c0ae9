import { describe, expect, it } from 'vitest';
import { Analyser } from '../../analysis/analyser.ts';
import { processInfo } from '../support/traces.ts';
import { BASE, LEGACY, MAIN, read, Scenario, SIDE, write } from './scenario.ts';

const [A, B] = [BASE, BASE + 1024n];
const WAIT_FOR_DEFAULT = 'torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())';

/** A scenario in several files, whose calls have callers. */
class Program extends Scenario {
  #next: number | null = null;
  #stacks = new Map<string, number>();

  constructor(files: Record<string, string> = {}) {
    super();
    for (const [file, text] of Object.entries(files))
      this.emit({ type: 'source', file, firstLine: 1, lines: text.split('\n') });
  }

  /** Pins the next call's frames, each as `file:line:function`, outermost first. */
  in(...places: string[]) {
    this.#next = places.reduce((parent, place) => {
      const key = `${parent} ${place}`;
      if (this.#stacks.has(key)) return this.#stacks.get(key);
      const [id, [file, line, name = 'main']] = [1000 + this.#stacks.size, place.split(':')];
      this.emit({ type: 'frame', id, file, line: Number(line), function: name, language: 'python' });
      this.emit({ type: 'stack', id, frame: id, parent });
      this.#stacks.set(key, id);
      return id;
    }, 0);
    return this;
  }

  stack() {
    // The base class makes its first calls before the fields exist.
    if (!(#next in this) || this.#next === null) return super.stack();
    const stack = this.#next;
    this.#next = null;
    return stack;
  }
}

/** The findings, after replays of the first `most` events. */
function causes(s: Scenario, most = Infinity) {
  const analyser = new Analyser(processInfo(), { declare() {}, block() {}, segment() {}, operation() {}, levels() {} });
  const events = s.log();
  for (const event of events) analyser.push(event);
  if (analyser.needsReplays()) analyser.groupByCause(events.slice(0, most), most >= events.length);
  return analyser.finish().findings;
}

const laterLines = (findings) => findings.map(({ cause }) => cause.covers.map(({ later }) => later.site.line));

describe('grouping', () => {
  function twoRaces(secondWrite: 'before' | 'after') {
    const s = new Program({ 'a.py': 'a = make()\nb = make()' });
    s.in('a.py:1').alloc(A);
    s.in('a.py:2').alloc(B);
    s.in('a.py:3').work(LEGACY, [write(A)]);
    if (secondWrite === 'before') s.in('a.py:4').work(LEGACY, [write(B)]);
    s.in('a.py:5:first').work(SIDE, [read(A)]);
    if (secondWrite === 'after') s.in('a.py:4').work(LEGACY, [write(B)]);
    s.in('a.py:6:second').work(SIDE, [read(B)]);
    return s;
  }

  it('joins races in different functions that one wait cures, and lists their buffers', () => {
    const findings = causes(twoRaces('before'));
    expect(laterLines(findings)).toEqual([[5, 6]]);
    expect(findings[0]).toMatchObject({
      count: 2,
      edit: { code: WAIT_FOR_DEFAULT, line: 5 },
      cause: { replayed: true, buffers: [{ variable: 'a' }, { variable: 'b' }], consumer: { line: 5 } },
    });
  });

  it('keeps apart those that it does not cure', () => {
    expect(laterLines(causes(twoRaces('after')))).toEqual([[5], [6]]);
  });

  it('takes no race for cured because it lies past the events that were replayed', () => {
    const s = twoRaces('after');
    expect(laterLines(causes(s, s.events.length - 1))).toEqual([[5], [6]]);
  });

  it('splits off a race of the same function that also happens where the wait does not run', () => {
    const s = new Program();
    for (const block of [A, B]) s.alloc(block);
    s.in('a.py:1').work(LEGACY, [write(A), write(B)]);
    s.in('a.py:5').work(SIDE, [read(A)]);
    s.in('a.py:6').work(SIDE, [read(B)]);
    s.sync({ context: 1 });
    s.in('a.py:1').work(LEGACY, [write(B)]);
    s.in('a.py:6').work(SIDE, [read(B)]);
    expect(laterLines(causes(s))).toEqual([[5], [6]]);
  });

  it.each([
    ['the same block', A, 1],
    ['another block from the same line', B, 2],
  ])('lets one record_stream stand for a second use of %s', (_, second, findings) => {
    const s = new Program();
    for (const block of [A, B]) s.in('a.py:1').alloc(block);
    s.in('a.py:2').work(SIDE, [read(A, 512)]);
    s.in('a.py:3').work(SIDE, [read(second + 512n, 512)]);
    for (const block of [A, B]) s.free(block);
    for (const offset of [0n, 512n, 1024n, 1536n]) {
      s.alloc(BASE + offset, 512);
      s.in(`a.py:${10n + offset}:f${offset}`).work(MAIN, [write(BASE + offset, 512)]);
    }
    expect(causes(s)).toHaveLength(findings);
  });
});

describe('the edit', () => {
  const runner = `with torch.cuda.stream(side):
    model(x)
with torch.cuda.graph(graph):
    model(x)`;

  it('goes to the file that switched streams', () => {
    const s = new Program({ 'run.py': runner });
    s.alloc(A);
    s.work(LEGACY, [write(A)]);
    s.in('run.py:2', 'model.py:7:forward').work(SIDE, [read(A)]);
    expect(causes(s)[0].edit).toMatchObject({ code: WAIT_FOR_DEFAULT, file: 'run.py', line: 2 });
  });

  it.each([
    ['moves out of a function that is also captured', 2, { file: 'run.py', line: 2 }],
    ['is not offered where every line is captured', 4, null],
  ])('%s', (_, caller, edit) => {
    const s = new Program({ 'run.py': runner });
    s.alloc(A);
    s.work(LEGACY, [write(A)]);
    s.in(`run.py:${caller}`, 'run.py:20:forward').work(SIDE, [read(A)]);
    s.in('run.py:4', 'run.py:21:forward').node(1, [read(A)]);
    expect(causes(s)).toMatchObject([{ edit }]);
  });

  it('goes to the loader that hands its buffers over, whatever consumes them', () => {
    const loader = `entered = partial(torch.cuda.stream, stream=side)
with entered():
    x = x.to(device)
    y = y.to(device)`;
    const s = new Program({ 'loader.py': loader });
    for (let step = 0; step < 2; step++) {
      for (const [index, block] of [A, B].entries()) {
        s.in('train.py:1', `loader.py:${3 + index}`).alloc(block, 1024, { stream: SIDE });
        s.in('train.py:1', `loader.py:${3 + index}`).work(SIDE, [write(block)]);
      }
      s.waitFor(LEGACY, SIDE);
      s.in('train.py:2', 'model.py:9').work(LEGACY, [read(A)]);
      s.in('train.py:3').work(LEGACY, [read(B)]);
      for (const block of [A, B]) s.free(block);
    }
    expect(causes(s)).toMatchObject([
      {
        edit: { code: WAIT_FOR_DEFAULT, file: 'loader.py', line: 3 },
        cause: { replayed: true, buffers: [{ variable: 'x' }, { variable: 'y' }] },
      },
    ]);
  });

  it("is given in words where the stream's name is out of scope", () => {
    const s = new Program({ 'run.py': 'entered = torch.cuda.stream(side)\nwith entered:\n    fill(x)' });
    s.alloc(A);
    s.in('run.py:3').work(SIDE, [write(A)]);
    s.in('other.py:9').work(LEGACY, [read(A)]);
    expect(causes(s)).toMatchObject([
      {
        edit: null,
        fix: 'Before other.py:9, make the default stream wait for the stream of run.py:3 (`side` there), with `wait_stream`.',
      },
    ]);
  });
});

it.each([
  ['a hook', 'pack', 'contiguous'],
  ['a function that the caller names', 'attend', 'aten::attend'],
])('names the operation of a line in %s', (_, name, operation) => {
  const s = new Program({ 'model.py': 'out = F.attend(q)', 'hooks.py': 'saved = saved.contiguous()' });
  s.alloc(A);
  s.in('model.py:1', `hooks.py:1:${name}`).work(SIDE, [read(A)], { operator: 'aten::attend' });
  s.free(A);
  s.alloc(A);
  s.work(MAIN, [write(A)]);
  expect(causes(s)).toMatchObject([
    { earlier: { operation }, edit: { code: 'saved.record_stream(torch.cuda.current_stream())', file: 'hooks.py' } },
  ]);
});

it('after two writes, names the first line that reads those bytes', () => {
  const s = new Program();
  s.alloc(A);
  s.work(LEGACY, [write(A, 512)]);
  s.work(SIDE, [write(A, 512)]);
  s.sync({ context: 1 });
  s.in('a.py:7').work(SIDE, [read(A + 512n, 512)]);
  s.in('a.py:8').work(SIDE, [read(A)]);
  s.in('a.py:9').work(SIDE, [read(A)]);
  expect(causes(s)[0].cause.consumer.line).toBe(8);
});
