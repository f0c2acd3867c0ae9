// What the runner adds to a log once the program has ended: native frames and source excerpts.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { fetchPyelftools } from '../../collector/agent/pyelftools.ts';
import { describeNeeding, findOnPath, ROOT } from '../support/needs.ts';
import { temporaryFolder } from '../support/traces.ts';

const PACKAGES = path.join(ROOT, 'collector/agent/python');
const hasBinutils = { what: 'g++ and binutils', met: () => Boolean(findOnPath('g++') && findOnPath('addr2line')) };

/** Answers the lookups with binutils alone, and with no package of the machine's Python. */
function resolve(folder: string, lookups: string[], packages = PACKAGES) {
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  const tools = temporaryFolder();
  for (const tool of ['addr2line', 'readelf', 'nm']) symlinkSync(findOnPath(tool)!, path.join(tools, tool));
  writeFileSync(path.join(folder, 'a.mlog'), '');
  writeFileSync(path.join(folder, 'a.mlog.lookups'), [folder, ...lookups, ''].join('\0'));
  const command = ['-BSc', 'from memlane_run.cli import main; main()', '-o', folder, '--resolve'];
  const { stderr } = spawnSync(python, command, { cwd: packages, env: { PATH: tools }, encoding: 'utf8' });
  return { stderr, ...JSON.parse(readFileSync(path.join(folder, 'a.mlog.symbols'), 'utf8')) };
}

describeNeeding(['python', hasBinutils], 'resolving', () => {
  const folder = temporaryFolder();
  let offset: number;

  beforeAll(() => {
    expect(fetchPyelftools()).toBeNull();
    // As nvcc hands a .cu file to the host's compiler.
    writeFileSync(path.join(folder, 'temporary.cpp'), '#line 7 "case.cu"\nextern "C" int run() { return 1; }\n');
    execFileSync('g++', ['-gdwarf-5', '-shared', '-fPIC', 'temporary.cpp', '-o', 'case.so'], { cwd: folder });
    const symbols = execFileSync('nm', ['--portability', 'case.so'], { cwd: folder, encoding: 'utf8' });
    offset = parseInt(/^run T (\w+)/m.exec(symbols)![1], 16);
  });

  it("puts a .cu file's function in that file, not in the compiler's temporary one", () => {
    const { frames, stderr } = resolve(folder, [`N${offset} case.so`]);
    expect([frames['case.so'][offset], stderr]).toEqual([[['run', path.join(folder, 'case.cu'), 7]], '']);
  });

  it('still names frames without pyelftools, and says what may be wrong', () => {
    const bare = temporaryFolder();
    cpSync(PACKAGES, bare, { recursive: true, filter: (file) => !file.endsWith('.whl') });
    const { frames, stderr } = resolve(folder, [`N${offset} case.so`], bare);
    expect(frames['case.so'][offset]).toEqual([['run', expect.any(String), 7]]);
    expect(stderr).toMatch(/^memlane: .*wrong file.*without pyelftools\n$/);
  });

  it.each([
    ['a nested function', '    def helper():\n        pass', 11],
    ['a string that looks like one', '    """\\d\n    def helper():"""', 11],
    ['syntax that this Python lacks', '    a ?= 1\n    pass', 1],
  ])('quotes Python from its own def on, past %s', (_, middle, firstLine) => {
    const source = `${'\n'.repeat(10)}def step():\n${middle}\n${'    pass\n'.repeat(20)}`;
    writeFileSync(path.join(folder, 'train.py'), source);
    expect(resolve(folder, ['S30 train.py'])).toMatchObject({ sources: [{ firstLine }], stderr: '' });
  });
});
