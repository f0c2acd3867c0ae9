import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Catalog } from '../../analysis/catalog.ts';
import { CUDA_CPP, cudaStatement } from '../../analysis/findings/source/cuda.ts';
import { parseAround } from '../../analysis/findings/source/excerpt.ts';
import { PYTHON, pythonStatement } from '../../analysis/findings/source/python.ts';

/** The statement on the line that holds `HERE`, else on the last. */
function statementIn(source: string, language: 'python' | 'native' = 'python') {
  const lines = source.split('\n');
  const line = lines.findIndex((text) => text.includes('HERE')) + 1 || lines.length;
  const catalog = new Catalog();
  catalog.declare({ type: 'source', file: 'a', firstLine: 1, lines });
  const excerpt = parseAround(
    catalog,
    { file: 'a', line, function: 'f', language },
    language === 'python' ? PYTHON : CUDA_CPP,
  );
  return excerpt && (language === 'python' ? pythonStatement : cudaStatement)(excerpt);
}

describe('Python', () => {
  it.each([
    ['with (\n    torch.no_grad(),\n    torch.cuda.stream(side),\n):\n    f(x)', 'side'],
    ['with torch.cuda.stream(\n    stream=self.streams[0]\n):\n    f(x)', 'self.streams[0]'],
    ['with torch.cuda.stream(side): f(x)', 'side'],
    ['with torch.cuda.stream(ctx.side):\n    with lock:\n        f(x)', 'ctx.side'],
    ['with cupy.cuda.Stream(non_blocking=True) as fresh:\n    f(x)', 'fresh'],
    ['with upload:\n    f(x)', 'upload'],
    ['with torch.cuda.stream(side):\n    text = """\nnot indented\n"""\n    f(x)', 'side'],
    ['        b)\n    else:\n        with torch.cuda.stream(side):\n            f(x)', 'side'],
    ['    the end of a docstring.\n    """\n    with torch.cuda.stream(side):\n        f(x)', 'side'],
    ['with torch.cuda.stream(side):\n    f(x,  # HERE\n      y,', 'side'],
    ['with torch.cuda.stream(outer):\n    with torch.cuda.stream(pick()):\n        f(x)', null],
    ['with torch.cuda.stream(side):\n    pass\nf(x)', undefined],
    ['with torch.cuda.stream(side):\n    def later():\n        f(x)', undefined],
    ['with open(path):  # not torch.cuda.stream(side)\n    f(x)', undefined],
  ])('finds the stream of %j to be %s', (source, stream) => {
    expect(statementIn(source).stream).toBe(stream);
  });

  it.each([
    ['y = f("x # z", a.b.sum(), out=c)  # d', ['a.b', 'c']],
    ['y = f(\n    a,\n    b,  # HERE\n)', ['a', 'b']],
    ['y = [f(x, k) for i, x in xs]', ['k', 'xs']],
    ['out[i] = x.shape[0] * w[:n]', ['out', 'i', 'x', 'w', 'n']],
    ['total += x', ['total', 'x']],
    ['if a.any():  # HERE\n    f(b)', ['a']],
  ])('finds the values that %j uses', (source, used) => {
    expect(statementIn(source).used).toEqual(used);
  });

  it.each([
    ['self.x: Tensor = f()', { assigned: 'self.x', makesContainer: false }],
    ['x = a, b', { assigned: 'x', makesContainer: true }],
    ['x = [a, b][0]', { assigned: 'x', makesContainer: false }],
    ['a, b = f()', { assigned: undefined }],
    ['y = f(\n    out=x,  # HERE\n)', { assigned: 'y', firstLine: 1, lastLine: 3 }],
    ['@compile(\n    mode=1,  # HERE\n)\ndef f(): ...', { isDefinition: true }],
    ['async def f(x):  # HERE\n    g(x)', { isDefinition: true }],
    ['@compile\ndef f(x):\n    g(x)', { isDefinition: false, firstLine: 3 }],
    ['@dataclass\nclass A:\n    x = f()', { isDefinition: false, firstLine: 3 }],
    ['y = """\ntext\n""" % f(x)', { assigned: 'y', firstLine: 1 }],
    ['y = (a\n     @ b)', { isDefinition: false, firstLine: 1 }],
  ])('reads %j', (source, expected) => {
    expect(statementIn(source)).toMatchObject(expected);
  });
});

describe('CUDA C++', () => {
  it.each([
    ['scale<float><<<grid,\n    block, 0, job>>>(\n    out);', { stream: 'job', firstLine: 1, lastLine: 3 }],
    ['CHECK(cudaMemcpyAsync(a, b, n,  // HERE\n    kind, jobs[i]));', { stream: 'jobs[i]', lastLine: 2 }],
    ['}\n__global__ void k() {}\nvoid f() {\n  k<<<1, 1, 0, job>>>();', { stream: 'job', firstLine: 4 }],
    ['scale<<<dim3(1, 2, 3), block>>>(out);', { stream: undefined }],
    ['f();  // cudaMemsetAsync(a, 0, n, job);', { stream: undefined }],
    ['{\n  Buffer scratch(n);\n}', { firstLine: 3, lastLine: 3 }],
  ])('reads %j', (source, expected) => {
    expect(statementIn(source, 'native')).toMatchObject(expected);
  });
});

it('keeps to the excerpt, whatever text it holds', () => {
  const pieces = [
    'with ',
    'def ',
    'del ',
    'for ',
    'stream',
    'x',
    '<<<',
    '>>>',
    '"""',
    '\n',
    '\n  ',
    ...'()[]{}.,:;=@#"\\',
  ];
  const source = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
  const keepsToIt = (text: string, language: 'python' | 'native') => {
    const statement = statementIn(text, language);
    return !statement || (statement.firstLine >= 1 && statement.firstLine <= text.split('\n').length);
  };
  fc.assert(fc.property(source, fc.constantFrom('python', 'native'), keepsToIt), { seed: 1, numRuns: 500 });
});
