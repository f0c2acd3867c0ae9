import { copyFileSync, globSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';
import { launchApp, type RunningApp } from './launch.ts';
import { APP, drawnWindow, see, showTab } from './workspace.ts';

const snapshot = (name: string) => path.join(FIXTURES, 'traces/pytorch', name);

describeNeeding(APP, 'opening traces', () => {
  const [folder, userData, tmp] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  const launch = (traces: string[] = []) => launchApp({ traces, userData, env: { TMPDIR: tmp } });
  const scratchFolders = () => readdirSync(tmp).filter((name) => name.startsWith('.memlane-'));
  // A folder may be removed while it is listed, which a glob allows.
  const scratchFiles = () => globSync('.memlane-*/{*,.*}', { cwd: tmp });
  const title = () => app.page.getByRole('heading', { level: 1 }).first();
  let app: RunningApp;

  async function open(...paths: string[]) {
    await app.answerOpenDialog(paths);
    await app.menu('open');
  }

  beforeAll(async () => void (app = await launch([snapshot('plain.pickle')])));
  afterEach(async () => {
    await app.menu('close-trace');
    await see(title()).toHaveText('Memlane');
  });
  afterAll(() => app.close());

  it('opens the trace on its command line', async () => {
    await see(title()).toHaveText('plain.pickle');
    await drawnWindow(app.page);
  });

  it('opens every bundled example', async () => {
    const examples = app.page.getByRole('region', { name: 'Examples' }).getByRole('button');
    await see(examples).toHaveCount(4);
    for (const example of await examples.all()) {
      await example.click();
      await see(app.page.getByRole('tab', { name: 'Timeline' })).toBeVisible();
      await app.menu('close-trace');
    }
  });

  it('opens several dropped files as one run', async () => {
    const devtools = await app.page.context().newCDPSession(app.page);
    const data = { items: [], files: [snapshot('leak.pickle'), snapshot('oom.pickle')], dragOperationsMask: 1 };
    const drag = (type) => devtools.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
    await drag('dragEnter');
    await see(app.page.getByText('Drop to open')).toBeVisible();
    await drag('dragOver');
    await drag('drop');
    await see(title()).toHaveText('leak.pickle and 1 more');
  });

  it('opens a file that the system hands over', async () => {
    await app.inMain(({ app }, file) => app.emit('open-file', { preventDefault() {} }, file), snapshot('graph.pickle'));
    await see(title()).toHaveText('graph.pickle');
  });

  it('names a bad file in the window, and keeps the open trace', async () => {
    const cut = path.join(folder, 'cut.pickle');
    writeFileSync(cut, readFileSync(snapshot('plain.pickle')).subarray(0, 5000));
    await open(snapshot('leak.pickle'));
    await see(title()).toHaveText('leak.pickle');
    await open(cut);
    await see(app.page.getByRole('alert')).toContainText(/cut\.pickle: .*byte/);
    await showTab(app.page, 'Summary');
    await see(title()).toHaveText('leak.pickle');
  });

  it('cancels an import, and leaves nothing behind', async () => {
    const ranks = path.join(folder, 'ranks');
    mkdirSync(ranks);
    const packed = gzipSync(readFileSync(snapshot('llama.pickle')));
    for (let rank = 0; rank < 300; rank++) writeFileSync(path.join(ranks, `rank${rank}.pickle.gz`), packed);
    await open(ranks);
    const dialog = app.page.getByRole('dialog', { name: 'Opening ranks' });
    await see(dialog).toContainText(/Read .* of /);
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await see(dialog).toBeHidden();
    await see.poll(scratchFiles).toEqual([]);
    await see(app.page.getByRole('alert')).toHaveCount(0);
  });

  it('saves an import as a database', async () => {
    const saved = path.join(folder, 'saved.memlane');
    await open(snapshot('oom.pickle'));
    await see(title()).toHaveText('oom.pickle');
    await app.answerSaveDialog(saved);
    await app.menu('save');
    await see(app.page.getByText(`Wrote ${saved}`)).toBeVisible();
    const [copy, original] = await Promise.all([saved, snapshot('oom.pickle')].map((file) => traceFromFiles(file)));
    expect((await copy.source.overview()).devices).toEqual((await original.source.overview()).devices);
  });

  it('compares with a second trace', async () => {
    await open(snapshot('leak.pickle'));
    await showTab(app.page, 'Compare');
    await app.answerOpenDialog([snapshot('plain.pickle')]);
    await app.page.getByRole('button', { name: /another (trace|run)/i }).click();
    await see(app.page.getByRole('tabpanel').last()).toContainText('plain.pickle');
  });

  it('says so when a recent file has gone', async () => {
    const file = path.join(folder, 'gone.pickle');
    copyFileSync(snapshot('plain.pickle'), file);
    await open(file);
    await see(title()).toHaveText('gone.pickle');
    await app.menu('close-trace');
    rmSync(file);
    await app.page.getByRole('button', { name: /gone\.pickle/ }).click();
    await see(app.page.getByRole('alert')).toContainText(/gone\.pickle: no such file/);
  });

  it('remembers the theme and recent files, and removes its temporary files, when it quits', async () => {
    await app.menu('theme-dark');
    await open(snapshot('fsdp.pickle'));
    await see(title()).toHaveText('fsdp.pickle');
    expect(app.errors).toEqual([]);
    await app.close();
    expect(scratchFolders()).toEqual([]);

    app = await launch();
    await see(app.page.locator('html')).toHaveAttribute('data-theme', 'dark');
    await app.page.getByRole('region', { name: 'Recent' }).getByRole('button').first().click();
    await see(title()).toHaveText('fsdp.pickle');
  });
});
