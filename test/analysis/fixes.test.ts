import { describe, expect, it } from 'vitest';
import { BASE, LEGACY, MAIN, PINNED_BASE, read, Scenario, SIDE, write } from './scenario.ts';

const source = `def step(self):
    x = torch.ones(n)
    with torch.no_grad(), torch.cuda.stream(self.side):
        if ready:
            torch.mul(x[:8], 2, out=out)
        y.fill_(7)
        consume(batch)
    del x
    y = torch.full(n, 7)`;

const editOf = (s: Scenario) => s.analyse().findings.find(({ kind }) => kind === 'unsafe-reuse').edit;

function reuse(first: [number, number], second: [number, number], scenario = new Scenario({ source })) {
  scenario.at(2).alloc(BASE);
  scenario.at(first[1]).work(first[0], [read(BASE)]);
  scenario.at(8).free(BASE);
  scenario.alloc(BASE);
  scenario.at(second[1]).work(second[0], [write(BASE)]);
  return scenario;
}

describe('in PyTorch', () => {
  it('holds back a tensor that a side stream read, by its own name', () => {
    expect(editOf(reuse([SIDE, 5], [MAIN, 9]))).toMatchObject({
      code: 'x.record_stream(torch.cuda.current_stream())',
      line: 5,
    });
  });

  it('offers no line to paste when it cannot tell the name', () => {
    const [finding] = reuse([SIDE, 7], [MAIN, 9]).analyse().findings;
    expect(finding).toMatchObject({ edit: null, fix: expect.stringContaining('the tensor allocated at main:2') });
  });

  it('makes a side stream wait before it uses a recycled block', () => {
    expect(editOf(reuse([LEGACY, 9], [SIDE, 6]))).toMatchObject({
      code: 'torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())',
      line: 6,
    });
  });

  it('prefers the wait when record_stream would leave another race behind', () => {
    const s = new Scenario({ source });
    s.alloc(PINNED_BASE);
    s.at(7).work(SIDE, [write(PINNED_BASE)]);
    reuse([SIDE, 5], [MAIN, 9], s)
      .at(9)
      .work(MAIN, [read(PINNED_BASE)]);
    expect(editOf(s)).toMatchObject({ code: 'torch.cuda.current_stream().wait_stream(self.side)', line: 9 });
  });
});

it('waits before a stream is destroyed, not after', () => {
  const s = new Scenario({ language: 'native', source: 'scale<<<1, 1, 0, job>>>(in);' });
  s.alloc(BASE);
  s.at(1).work(SIDE, [read(BASE)]);
  s.emit({ type: 'destroy', what: 'stream', id: SIDE });
  s.free(BASE);
  s.alloc(BASE);
  s.work(MAIN, [write(BASE)]);
  expect(editOf(s)).toMatchObject({ code: 'cudaStreamSynchronize(job);', place: 'after', line: 1 });
});

it("names a native launch's stream", () => {
  const launches = '\n\n\n\nscale<<<grid(n, 2), 256, 0, job->stream>>>(out, in);';
  const s = reuse([SIDE, 5], [MAIN, 9], new Scenario({ language: 'native', source: launches }));
  expect(editOf(s)).toMatchObject({ code: 'cudaStreamSynchronize(job->stream);', line: 9 });
});
