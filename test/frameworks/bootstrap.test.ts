import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { describeNeeding, ROOT } from '../support/needs.ts';

const BOOTSTRAP = path.join(ROOT, 'collector/agent/python/memlane/bootstrap');

describeNeeding('python', 'the Python bootstrap', () => {
  const scratch = mkdtempSync(path.join(tmpdir(), 'memlane-bootstrap-'));
  afterAll(() => {
    rmSync(scratch, { recursive: true });
  });

  function python(program: string, ...after: string[]): string {
    const env = {
      ...process.env,
      PYTHONPATH: [BOOTSTRAP, ...after].join(path.delimiter),
      PYTHONDONTWRITEBYTECODE: '1',
    };
    return execFileSync('python3', ['-c', program], { env, encoding: 'utf8', cwd: scratch }).trim();
  }

  it("runs the user's own sitecustomize once, and leaves it in its place", () => {
    const own = path.join(scratch, 'own');
    mkdirSync(own);
    writeFileSync(path.join(own, 'sitecustomize.py'), 'print("ran")\nMARK = "own"\n');
    expect(python('import sitecustomize; print(sitecustomize.MARK)', own)).toBe('ran\nown');
  });

  it('adds nothing to the path and imports nothing heavy', () => {
    const program =
      'import sys; print([p for p in sys.path if "agent" in p], {"ctypes", "memlane"} & set(sys.modules))';
    expect(python(program)).toBe('[] set()');
  });

  it('offers an API that does nothing without the agent', () => {
    const program = [
      'import memlane',
      'memlane.stop(); memlane.start()',
      '@memlane.range("décorated")',
      'def answer(): return 42',
      'with memlane.range("block"): print(answer(), answer.__name__, memlane.is_recording())',
    ];
    expect(python(program.join('\n'))).toBe('42 answer False');
  });
});
