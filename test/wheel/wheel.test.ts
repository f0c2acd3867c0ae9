// Builds the wheel, installs it beside pytest and IPython, and uses it on the mock driver with nothing on the PATH.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, globSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { PACKAGE_ROOT } from '../../service/paths.ts';
import { buildAgentAndMock, MOCK, MOCK_ENV, newFolder, PROGRAM, removeFolders } from '../agent/harness.ts';
import { openTab } from '../serve/server.ts';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES } from '../support/traces.ts';

const PYTHON = process.env.MEMLANE_TEST_WHEEL_PYTHON ?? '';
const WITH_PYTEST = { what: 'MEMLANE_TEST_WHEEL_PYTHON, with pytest-xdist and ipykernel', met: () => Boolean(PYTHON) };

let home: string;
let wheel: string;

function run(program: string, args: string[], { env = {}, input = '' } = {}) {
  const tmp = newFolder();
  const mock = { CUDA_HOME: MOCK_ENV.CUDA_HOME, MOCK_DRIVER: path.join(MOCK, 'libcuda.so.1'), MOCK_PROGRAM: PROGRAM };
  const { status, stdout, stderr } = spawnSync(path.resolve(home, 'env/bin', program), args, {
    cwd: home,
    encoding: 'utf8',
    env: { PATH: '/none', HOME: home, TMPDIR: tmp, COLUMNS: '200', ...mock, ...env },
    input,
    maxBuffer: 1 << 26,
  });
  return { status, stdout, output: stdout + stderr, leftovers: readdirSync(tmp).filter((n) => n.includes('memlane')) };
}

/** `$0` is the wheel's `memlane`. */
const shell = (script: string) => run('/bin/sh', ['-c', script, path.join(home, 'env/bin/memlane')]);
const pytest = (args: string[], env = {}) => run('python', ['-m', 'pytest', 'suite.py', ...args], { env });

function outcomes(output: string): Record<string, string> {
  const lines = output.matchAll(/^(PASSED|FAILED|ERROR|XFAIL) \S+::(test_\w+)/gm);
  return Object.fromEntries([...lines].map(([, outcome, name]) => [name, outcome]));
}

/** What each test's name says. */
function expectedOutcomes(): Record<string, string> {
  const words = { passes: 'PASSED', fails: 'FAILED', errs: 'ERROR', xfails: 'XFAIL' };
  const names = readFileSync(path.join(home, 'suite.py'), 'utf8').matchAll(/def (test_([a-z]+)\w+)/g);
  return Object.fromEntries([...names].map(([, name, word]) => [name, words[word!]]));
}

const sectionOf = (output: string, test: string): string =>
  output.split(/^_{3,} /m).find((section) => section.split('\n')[0]!.includes(`${test} _`))!;

afterAll(removeFolders);

describeNeeding(['cuda-headers', WITH_PYTEST], 'the wheel', () => {
  beforeAll(() => {
    buildAgentAndMock();
    home = newFolder();
    execFileSync(PYTHON, ['collector/agent/wheel/build.py', 'dist/agent', home], { cwd: PACKAGE_ROOT });
    wheel = globSync(`${home}/memlane-*.whl`)[0]!;
    execFileSync(PYTHON, ['-m', 'venv', '--system-site-packages', '--without-pip', path.join(home, 'env')]);
    expect(run('python', ['-m', 'pip', 'install', '--no-index', wheel]).status).toBe(0);
    for (const file of ['suite.py', 'mock_gpu.py', 'run_cells.py'])
      cpSync(path.join(import.meta.dirname, file), path.join(home, file));
  });

  it("is small enough, and holds Node's licence but nothing of NVIDIA's", () => {
    expect(statSync(wheel).size).toBeLessThan(60e6);
    const { stdout } = run('python', ['-m', 'zipfile', '--list', wheel]);
    expect(stdout).toContain('dist-info/licenses/LICENSE.node');
    expect(stdout).not.toMatch(/libsanitizer|electron-main/);
  });

  it('records, checks and reports with its own Node and Python', () => {
    expect(run('memlane', ['record', '-o', 'run.memlane', '--', PROGRAM, 'race'])).toMatchObject({ status: 7 });
    expect(run('memlane', ['check', 'run.memlane']).stdout).toContain('error[stream-race]');
    expect(run('memlane', ['report', 'run.memlane', '-o', 'run.html']).status).toBe(0);
    expect(run('memlane-run', ['-o', 'logs', '--', PROGRAM, 'oneAllocation']).status).toBe(0);
    expect(run('memlane', ['summary', 'logs']).stdout).toContain('4 KiB');
  });

  it('is also `python -m memlane`', () => {
    expect(run('python', ['-m', 'memlane', '--version'])).toMatchObject({ status: 0, stdout: `${manifest.version}\n` });
  });

  it('hands its open files on to the command, as an MPI launcher needs', () => {
    writeFileSync(path.join(home, 'message'), 'from the launcher\n');
    const { stdout } = shell('"$0" record -- /bin/sh -c \'read line <&5; echo "$line"\' 5<message');
    expect(stdout).toBe('from the launcher\n');
  });

  it('lets a command under nohup outlive a hangup', () => {
    const command = `/bin/sh -c 'kill -HUP $PPID $$; exec "$MOCK_PROGRAM" race'`;
    expect(shell(`trap '' HUP; "$0" record -o nohup.memlane -- ${command}`).status).toBe(7);
  });

  it('goes on serving under nohup after a hangup', async () => {
    const trace = path.join(FIXTURES, 'traces/pytorch/plain.pickle');
    const script = `trap '' HUP; exec "$0" serve "$1"`;
    const child = spawn('/bin/sh', ['-c', script, path.join(home, 'env/bin/memlane'), trace], { detached: true });
    onTestFinished(() => void child.kill());
    const [printed] = await once(child.stdout, 'data');
    process.kill(-child.pid!, 'SIGHUP');
    const tab = await openTab({ address: new URL(/http:\S+/.exec(String(printed))![0]) });
    expect((await tab.source.overview()).title).toBe('plain.pickle');
  });

  describe('pytest --memlane', () => {
    it('fails each test for what happened in it, and shows that under it', () => {
      const { status, output, leftovers } = pytest(['--memlane', '-rpxfE']);
      expect([status, outcomes(output)]).toEqual([1, expectedOutcomes()]);
      const again = sectionOf(output, 'test_fails_for_the_same_race_again');
      expect(again).toMatch(/error\[stream-race\][^]*mockFill[^]*in test_fails_for_the_same_race_again/);
      expect(again).not.toMatch(/test_fails_for_a_race|_pytest/);
      for (const test of ['test_fails_for_itself_and_a_race', 'test_fails_for_an_assertion_and_a_race'])
        expect(sectionOf(output, test)).toMatch(/its own failure[^]*stream-race/);
      expect(sectionOf(output, 'test_fails_for_a_race_before_it_exits')).toMatch(/SystemExit[^]*stream-race/);
      expect(sectionOf(output, 'test_fails_for_a_race_among_mocks')).toContain('stream-race');
      expect(sectionOf(output, 'test_fails_on_meeting_that_work')).toContain(
        'The earlier one was in suite.py::test_passes_leaving_work_running.',
      );
      expect(sectionOf(output, 'test_fails_over_its_budget')).toContain('9 MiB on GPU 0 at its peak, 1 MiB over');
      expect([leftovers.length, output]).toEqual([1, expect.stringContaining(leftovers[0]!)]);
    });

    it('does the same in the workers of xdist', () => {
      const { output } = pytest(['--memlane', '-rpxfE', '-n2', '-k', 'race or budget']);
      const chosen = Object.entries(expectedOutcomes()).filter(([name]) => /race|budget/.test(name));
      expect(outcomes(output)).toEqual(Object.fromEntries(chosen));
      expect(output).not.toContain('At the end of the run');
    });

    it('passes with an accepted race, says what it checked, and leaves nothing behind', () => {
      writeFileSync(path.join(home, 'accepted'), 'stream-race **/mock_gpu.py\n');
      const { status, output, leftovers } = pytest(['--memlane', '--memlane-suppressions=accepted', '-k', 'same_race']);
      expect([status, leftovers, output]).toEqual([0, [], expect.stringContaining('Checked 2 accesses')]);
    });

    it('fails a session in which nothing could be recorded', () => {
      for (const [test, env, why] of [
        ['test_passes_when_ordered', { CUDA_HOME: '/none', MEMLANE_CUPTI: '/none' }, /Nothing was recorded: .*CUPTI/i],
        ['test_passes_without_a_gpu', {}, /Nothing was recorded: /],
      ] as const) {
        const { status, output } = pytest(['--memlane', '--memlane-allow-partial', '-k', test], env);
        expect([status, output]).toEqual([1, expect.stringMatching(why)]);
      }
    });

    it('fails a session whose check is incomplete, unless that is allowed', () => {
      const args = ['--memlane', '-k', 'killed_child'];
      expect(pytest(args)).toMatchObject({ status: 1, output: expect.stringContaining('not checked[cut-short]') });
      expect(pytest([...args, '--memlane-allow-partial']).status).toBe(0);
    });

    it('fails a session that a racing test ends', () => {
      const test = 'import mock_gpu, pytest\ndef test_it():\n  mock_gpu.race()\n  pytest.exit("done", returncode=0)\n';
      writeFileSync(path.join(home, 'ending.py'), test);
      const { status, output } = run('python', ['-m', 'pytest', '--memlane', 'ending.py']);
      expect([status, output]).toEqual([1, expect.stringContaining('error[stream-race]')]);
    });

    it.each([
      ['--setup-plan', 0],
      ['--fixtures', 0],
      ['--no-such-option', 4],
    ])('leaves no verdict and no folder after %s', (option, expected) => {
      const { status, output, leftovers } = pytest(['--memlane', option]);
      expect([status, leftovers, output]).toEqual([expected, [], expect.not.stringContaining('Nothing was recorded')]);
    });

    it('does nothing without the flag', () => {
      const { status, output } = pytest(['--strict-markers', '-k', 'same_race or budget']);
      expect([status, output]).toEqual([0, expect.not.stringContaining('memlane:')]);
    });
  });

  describe('in a notebook', () => {
    const runCells = (...cells: string[]) => {
      const { stdout, leftovers } = run('python', ['run_cells.py'], { input: JSON.stringify(cells) });
      return { leftovers, shown: JSON.parse(stdout) as { text: string; html: string; error: string | null }[] };
    };

    it('shows each recorded cell its own findings and report, over the memory of earlier cells', () => {
      const { shown, leftovers } = runCells(
        '%load_ext memlane',
        'from mock_gpu import *\nkept, dropped = Buffer(8 * MIB), Buffer(64 * MIB)\nrace()',
        '%%memlane\nkept.fill(1, Stream())\nkept.fill(2, Stream())\n6 * 7',
        'dropped.free()',
        '%%memlane -o cell.memlane\nkept.fill(3, Stream())\n1 / 0',
        '%%memlane\nidle = True',
      );
      const [, , racing, , failing, idle] = shown;
      expect(idle!.text).not.toContain('incomplete');
      expect(racing!.text).toMatch(/error\[stream-race\][^]*called from cell-3\.py:3 [^]*1 error[^]*42$/);
      expect(racing!.text).not.toMatch(/ipykernel|interactiveshell/);
      expect(racing!.html).toMatch(/^<iframe [^>]*srcdoc="&lt;!doctype html&gt;/);
      expect(failing).toMatchObject({ error: 'ZeroDivisionError', text: expect.stringContaining('0 errors') });
      expect(existsSync(path.join(home, 'cell.memlane'))).toBe(true);
      expect(run('memlane', ['summary', 'cell.memlane']).stdout).toMatch(/Mock GPU\) +- +9 MiB +9 MiB/);
      expect(leftovers).toEqual([]);
    });

    it('lets commands between recorded cells make recordings of their own', () => {
      const { shown } = runCells(
        '%load_ext memlane',
        `import subprocess, sys
def show(*words):
  print(subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True).stdout)`,
        `show("memlane", "record", "-o", "own.memlane", "--", "${PROGRAM}", "race")`,
        'show("pytest", "--memlane", "suite.py::test_fails_for_a_race")',
      );
      expect(shown[2]!.text).toContain('error[stream-race]');
      expect(shown[3]!.text).toMatch(/error\[stream-race\][^]*1 failed/);
    });

    it('shows a report though its file cannot be written', () => {
      const { shown } = runCells('%load_ext memlane', '%%memlane -o none/a.memlane\nimport mock_gpu\nmock_gpu.race()');
      expect(shown[1]).toMatchObject({ html: expect.stringMatching(/^<iframe /) });
      expect(shown[1]!.text).toContain('error[stream-race]');
      expect(shown[1]!.text).toContain('none/a.memlane: no such file');
    });

    it('refuses to load once CUDA is in use', () => {
      const { shown } = runCells('import mock_gpu\nmock_gpu.race()', '%load_ext memlane');
      expect(shown[1]!.text).toContain('restart the kernel');
    });
  });
});
