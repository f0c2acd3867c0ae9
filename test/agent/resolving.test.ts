// What the runner adds to a log once the program has ended: native frames and source excerpts.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { fetchPyelftools } from '../../collector/agent/pyelftools.ts';
import { describeNeeding, findOnPath, ROOT } from '../support/needs.ts';
import { temporaryFolder } from '../support/traces.ts';

const PACKAGES = path.join(ROOT, 'collector/agent/python');
const hasBinutils = { what: 'g++ and binutils', met: () => Boolean(findOnPath('g++') && findOnPath('addr2line')) };

/** Answers the lookups with binutils alone, and with no package of the machine's Python. */
function resolve(
  folder: string,
  lookups: string[],
  { packages = PACKAGES, ranIn = folder, flags = [] as string[], home = '/none' } = {},
) {
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  const tools = temporaryFolder();
  for (const tool of ['addr2line', 'readelf', 'nm']) symlinkSync(findOnPath(tool)!, path.join(tools, tool));
  writeFileSync(path.join(folder, 'a.mlog'), '');
  writeFileSync(path.join(folder, 'a.mlog.lookups'), [ranIn, ...lookups, ''].join('\0'));
  const command = ['-BSc', 'from memlane_run.cli import main; main()', '-o', folder, '--resolve', ...flags];
  const { stderr } = spawnSync(python, command, { cwd: packages, env: { PATH: tools, HOME: home }, encoding: 'utf8' });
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
    const { frames, stderr } = resolve(folder, [`N${offset} case.so`], { packages: bare });
    expect(frames['case.so'][offset]).toEqual([['run', expect.any(String), 7]]);
    expect(stderr).toMatch(/^memlane: .*wrong file.*without pyelftools\n$/);
  });

  it("quotes only source files from the run's folder, or from those that it is given", () => {
    const [home, logs] = [temporaryFolder(), temporaryFolder()];
    const at = (name: string) => path.join(home, name);
    const files = ['run/train.py', 'run/keys.txt', 'run/.private/a.py', 'other/b.py', 'run-2/c.py', 'top.py'];
    for (const file of files) {
      mkdirSync(path.dirname(at(file)), { recursive: true });
      writeFileSync(at(file), file);
    }
    symlinkSync(at('other/b.py'), at('run/link.py'));
    const lookups = [...files.map(at), 'link.py', '../other/b.py'].map((file) => `S1 ${file}`);
    const quoted = (ranIn: string, ...flags: string[]) => [
      ...new Set(
        resolve(logs, lookups, { ranIn, flags, home }).sources.flatMap(({ lines }: { lines: string[] }) => lines),
      ),
    ];
    expect(quoted(at('run'))).toEqual(['run/train.py']);
    expect(existsSync(path.join(logs, 'a.mlog.lookups'))).toBe(true);
    expect(quoted(home)).toEqual(['top.py']);
    expect(quoted('/')).toEqual([]);
    expect(quoted(at('run'), '--source', at('other'), '--source', at('run-2'))).toEqual(['other/b.py', 'run-2/c.py']);
    expect(resolve(logs, lookups, { ranIn: '/' }).stderr).toMatch(/^memlane: 6 of the files .* --source\n$/);
  });

  it('writes through no link that came with the logs', () => {
    const [logs, other] = [temporaryFolder(), path.join(temporaryFolder(), 'notes')];
    writeFileSync(other, 'mine');
    for (const suffix of ['partial', 'symbols']) symlinkSync(other, path.join(logs, `a.mlog.${suffix}`));
    expect([resolve(logs, []).sources, readFileSync(other, 'utf8')]).toEqual([[], 'mine']);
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
