// No GPU is needed: a real recording is written out again, in two halves.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Command } from 'commander';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { register as registerRecord } from '../../cli/commands/record.ts';
import { parseCommandLine, shownOutput } from '../../service/sessions/recorded-program.ts';
import { describeNeeding, ROOT } from '../support/needs.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';
import { launchApp, type RunningApp } from './launch.ts';
import { APP, drawnWindow, see, showTab } from './workspace.ts';

const EXAMPLE = path.join(ROOT, 'examples/transformers-offloaded-cache');

function exampleFile(pattern: RegExp) {
  const name = readdirSync(EXAMPLE).find((each) => pattern.test(each))!;
  const bytes = readFileSync(path.join(EXAMPLE, name));
  return name.endsWith('.gz') ? { name: name.slice(0, -3), bytes: gunzipSync(bytes) } : { name, bytes };
}

describeNeeding(APP, 'the app, while logs grow', () => {
  const folder = temporaryFolder();
  const panel = () => app.page.getByRole('region', { name: 'Recording' });
  const finding = () => app.page.getByRole('article', { name: 'Finding' });
  let app: RunningApp;
  beforeAll(async () => void (app = await launchApp()));
  afterAll(() => app.close());

  it('follows a folder that starts empty', async () => {
    const [log, symbols] = [exampleFile(/\.mlog(\.gz)?$/), exampleFile(/\.symbols/)];
    const followed = path.join(folder, 'followed');
    mkdirSync(followed);
    await app.answerOpenDialog([followed]);
    await app.page.getByRole('button', { name: 'Follow a log folder…' }).click();
    await see(app.page.getByText('Waiting for events')).toBeVisible();

    const half = log.bytes.length >> 1;
    writeFileSync(path.join(followed, log.name), log.bytes.subarray(0, half));
    await showTab(app.page, 'Timeline');
    const early = await drawnWindow(app.page);
    writeFileSync(path.join(followed, log.name), log.bytes.subarray(half), { flag: 'a' });
    await see.poll(async () => (await drawnWindow(app.page)).to).toBeGreaterThan(early.to);

    // The runner adds source lines last.
    writeFileSync(path.join(followed, symbols.name), symbols.bytes);
    await panel().getByRole('button', { name: 'Stop' }).click();
    await see(panel()).toContainText('Ended');
    await see(finding()).toContainText(/self\.\w+/);
    await app.menu('close-trace');
    await see(panel()).toBeHidden();
    expect(readdirSync(followed)).toEqual([log.name, symbols.name]);
  });

  describeNeeding(['cuda-headers', 'python'], 'under the agent', () => {
    async function record(command: string, limits: Record<string, string> = {}) {
      await app.page.getByRole('button', { name: 'Record a command…' }).click();
      await app.page.getByRole('textbox', { name: 'Command' }).fill(command);
      await app.page.getByLabel('Working folder').fill(folder);
      await app.page.getByRole('checkbox', { name: /Watch accesses/ }).uncheck();
      for (const name of ['Start after', 'Duration', 'Largest log', 'Keep last', 'Only ranks'])
        await app.page.getByLabel(name).fill(limits[name] ?? '');
      await app.page.getByRole('button', { name: 'Start recording' }).click();
    }

    it('explains a command that it cannot run', async () => {
      await record('make | tee log');
      await see(app.page.getByRole('dialog').getByRole('alert')).toContainText('needs a shell');
      await app.page.keyboard.press('Escape');
      await record('no-such-program');
      await see(app.page.getByRole('log')).toContainText('no-such-program: No such file');
      await see(panel()).toContainText('Exited with status 127');
      await app.page.getByRole('button', { name: 'Back to start' }).click();
    });

    it('watches accesses on request, in place of racecheck', async () => {
      await app.page.getByRole('button', { name: 'Record a command…' }).click();
      const [racecheck, deep] = [/races inside kernels/, /Watch accesses/].map((name) =>
        app.page.getByRole('checkbox', { name }),
      );
      await racecheck.check();
      await deep.check();
      await see(racecheck).not.toBeChecked();
      await app.page.getByRole('textbox', { name: 'Command' }).fill('printenv MEMLANE_DEEP');
      await app.page.getByRole('button', { name: 'Start recording' }).click();
      await see(app.page.getByRole('log')).toContainText(/^1/);
      await app.page.getByRole('button', { name: 'Back to start' }).click();
    });

    it("passes the command line's limits on", async () => {
      await app.page.getByRole('button', { name: 'Record a command…' }).click();
      const fill = (name: string, text: string) => app.page.getByRole('textbox', { name }).fill(text);
      await fill('Command', `sh -c 'env | grep ^MEMLANE_ | sort'`);
      await fill('Start after', '2s');
      await fill('Duration', '3s');
      await fill('Largest log', '1K');
      await app.page.getByRole('button', { name: 'Start recording' }).click();
      await see(app.page.getByRole('log')).toContainText(
        /DURATION\w*=3000000000[^]*MAX\w*=1024[^]*AFTER\w*=2000000000/,
      );
      await app.page.getByRole('button', { name: 'Back to start' }).click();
    });

    it("has a field for each of the command line's options", async () => {
      await app.page.getByRole('button', { name: 'Record a command…' }).click();
      const program = new Command().enablePositionalOptions();
      registerRecord(program);
      // Save names the output.
      const flags = program.commands[0]!.options.map(({ long }) => long!).filter((flag) => flag !== '--output');
      for (const flag of flags) await see(app.page.getByRole('dialog')).toContainText(flag);
      await app.page.keyboard.press('Escape');
    });

    it("keeps the chosen ranks, and saves a flight recorder's earlier stretches beside the recording", async () => {
      await record('true', { 'Only ranks': 'first' });
      await see(app.page.getByRole('dialog').getByRole('alert')).toContainText('names no ranks');
      await app.page.keyboard.press('Escape');
      cpSync(path.join(FIXTURES, 'recordings/two_ranks'), path.join(folder, 'ranks'), { recursive: true });
      const copy = 'cp ranks/*.mlog* $MEMLANE_LOG_DIR; cp -r ranks $MEMLANE_LOG_DIR/oom-first.saved';
      await record(`sh -c '${copy}; env | grep KEEP'`, { 'Keep last': '2M', 'Only ranks': '1' });
      await see(app.page.getByRole('log')).toContainText('=2097152');
      await app.answerSaveDialog(path.join(folder, 'flight.memlane'));
      await panel().getByRole('button', { name: 'Save…' }).click();
      await see(app.page.getByText('flight.oom-first.memlane has an earlier stretch')).toBeVisible();
      const ranksIn = async (name: string) =>
        (await (await traceFromFiles(path.join(folder, name))).source.overview()).processes.map(({ rank }) => rank);
      expect([await ranksIn('flight.memlane'), await ranksIn('flight.oom-first.memlane')]).toEqual([[1], [0, 1]]);
      await app.menu('close-trace');
    });

    it('shows output and a timeline, stops the program and saves the result', async () => {
      writeFileSync(path.join(folder, 'run.bytes'), exampleFile(/\.mlog(\.gz)?$/).bytes);
      await record(`WORD='<b>ready</b>' sh -c 'cp run.bytes $MEMLANE_LOG_DIR/run.mlog; echo $WORD; exec sleep 600'`);
      await see(app.page.getByRole('log')).toHaveText('<b>ready</b>');
      await showTab(app.page, 'Timeline');
      await drawnWindow(app.page);
      await panel().getByRole('button', { name: 'Stop' }).click();
      await see(panel()).toContainText('Exited with status 130');

      await app.inMain(({ dialog }) => void (dialog.showMessageBox = async () => ({ response: 1 })));
      await app.menu('close-trace');
      const saved = path.join(folder, 'run.memlane');
      await app.answerSaveDialog(saved);
      await panel().getByRole('button', { name: 'Save…' }).click();
      await see(panel()).toContainText('Saved as run.memlane');
      const { source } = await traceFromFiles(saved);
      expect((await source.findings()).map(({ kind }) => kind)).toContain('unsafe-reuse');
      expect(app.errors).toEqual([]);
      await app.menu('close-trace');
    });

    it('leaves logs that it cannot read, and remembers the command without its secret', async () => {
      await record(`TOKEN=hunter2 sh -c 'echo damaged > $MEMLANE_LOG_DIR/run.mlog'`);
      const notice = app.page.getByText(/the logs are kept in/);
      const logs = /kept in (\S+)/.exec((await notice.textContent())!)![1]!;
      await app.page.getByRole('button', { name: 'Back to start' }).click();
      await app.page.getByRole('button', { name: 'Record a command…' }).click();
      await see(app.page.getByRole('textbox', { name: 'Command' })).toHaveValue(/^TOKEN=\*\*\* sh/);
      await app.page.getByRole('button', { name: 'Start recording' }).click();
      await see(app.page.getByRole('dialog').getByRole('alert')).toContainText('Secrets are not remembered');
      await app.page.keyboard.press('Escape');
      expect(readdirSync(logs)).toEqual(['run.mlog']);
      rmSync(logs, { recursive: true });
    });

    it('ends the program when its recording is discarded', async () => {
      await record(`sh -c 'echo pid $$; exec sleep 600'`);
      await see(app.page.getByRole('log')).toHaveText(/pid \d+/);
      const pid = /\d+/.exec((await app.page.getByRole('log').textContent())!)![0];
      await app.close();
      await see.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
    });
  });
});

describe('a typed command', () => {
  it('splits as a shell would, and takes settings from its start', () => {
    expect(parseCommandLine(`A=1 B="x y" python 'my file.py' --name="a | b" C=2`)).toEqual({
      env: { A: '1', B: 'x y' },
      command: ['python', 'my file.py', '--name=a | b', 'C=2'],
    });
  });

  it.each(['a && b', 'a > log', 'a 2>&1', 'a "b', 'A=1'])('is refused when it is %s', (line) => {
    expect(() => parseCommandLine(line)).toThrow();
  });
});

it('shows the last state of a progress bar, without colours', () => {
  expect(shownOutput('\x1b[32mok\x1b[0m\r\n 10%\r 50%\r')).toBe('ok\n 50%');
});
