// What only a served page does, in a browser at the end of a tunnel.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openServed, type OpenPage } from '../app/browser.ts';
import { race, RACE_SOURCE } from '../app/race.ts';
import { runSql, see, showTab } from '../app/workspace.ts';
import { describeNeeding } from '../support/needs.ts';
import { FIXTURES, temporaryFolder, traceFromEvents } from '../support/traces.ts';
import { startServer } from './server.ts';

const snapshot = (name: string) => path.join(FIXTURES, `traces/pytorch/${name}.pickle`);

/** Forwards another port of loopback, as `ssh -L` does. */
async function tunnelTo(port: number) {
  const open: Socket[] = [];
  let isUp = true;
  const listener = createServer((near) => {
    if (!isUp) return void near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const end of [near, far]) open.push(end.on('error', () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(listener.unref(), 'listening');
  return {
    port: listener.address().port,
    drop() {
      isUp = false;
      for (const end of open.splice(0)) end.destroy();
    },
    restore: () => void (isUp = true),
  };
}

describeNeeding('chromium', 'a served page', () => {
  const project = temporaryFolder();
  const suppressions = path.join(project, 'accepted.txt');
  let tunnel: Awaited<ReturnType<typeof tunnelTo>>;
  let served: OpenPage;
  const dialog = () => served.page.getByRole('dialog');

  beforeAll(async () => {
    writeFileSync(path.join(project, 'train.py'), `${RACE_SOURCE}\n# <b>the last line</b>\n`);
    writeFileSync(suppressions, '');
    const { databasePath } = await traceFromEvents(race(path.join(project, 'train.py')));
    const args = [databasePath, '--compare', snapshot('plain'), '--suppressions', suppressions];
    const { address } = await startServer(args, { cwd: project });
    tunnel = await tunnelTo(Number(address.port));
    served = await openServed(`http://localhost:${tunnel.port}/${address.search}#kept`);
  });
  afterAll(() => served?.close());

  it("shows a frame's file", async () => {
    await served.page.getByRole('button', { name: 'train.py:4' }).first().click();
    await see(dialog().locator('[aria-current=true]')).toContainText('torch.mul');
    await see(dialog()).toContainText('<b>the last line</b>');
    await served.page.keyboard.press('Escape');
  });

  it('lists the blocks of a selected line', async () => {
    await showTab(served.page, 'Memory');
    await served.page.getByRole('treeitem').last().click();
    await served.page.getByRole('button', { name: 'List its blocks' }).click();
    await see(served.page.getByText('1 block: 1 KiB allocated')).toBeVisible();
  });

  it("compares with the server's trace, and with an uploaded one", async () => {
    const pick = () => served.page.getByRole('button', { name: 'Compare with another trace…' }).click();
    await showTab(served.page, 'Compare');
    await pick();
    await dialog()
      .getByRole('button', { name: /plain\.pickle/ })
      .click();
    await see(served.page.getByText('plain.pickle at the peak').last()).toBeVisible();
    await pick();
    await dialog().locator('input').setInputFiles(path.join(project, 'train.py'));
    await see(dialog().getByRole('alert')).toContainText(/^train\.py: /);
    await dialog().locator('input').setInputFiles(snapshot('leak'));
    await see(served.page.getByText('leak.pickle at the peak').last()).toBeVisible();
  });

  it('downloads a report', async () => {
    await served.page.getByRole('button', { name: 'Export' }).click();
    const download = served.page.waitForEvent('download');
    await dialog().getByRole('button', { name: 'Export…' }).click();
    expect(readFileSync(await (await download).path(), 'utf8')).toMatch(/^<!doctype html[^]*<\/html>/i);
    expect(served.errors).toEqual([]);
  });

  it('says that the tunnel dropped, and answers what was asked meanwhile', async () => {
    tunnel.drop();
    await see(served.page.getByRole('alert')).toContainText('does not answer');
    await runSql(served.page, "SELECT upper('back')");
    tunnel.restore();
    await see(served.page.getByText('BACK', { exact: true })).toBeVisible();
    await see(served.page.getByRole('alert')).toHaveCount(0);
  });

  it('keeps its address and theme over a reload, which shows a new suppression', async () => {
    const { page } = served;
    await page.getByRole('button', { name: 'Use the dark theme' }).click();
    const address = page.url();
    writeFileSync(suppressions, '* train.py  # the result is unused\n');
    await page.reload();
    await see(page.getByRole('banner')).toContainText('No other hazards found, 2 suppressed');
    await showTab(page, 'Findings');
    await see(page.getByText(`Suppressed by ${suppressions}:1: the result is unused`).first()).toBeVisible();
    await see(page.getByRole('button', { name: 'Use the light theme' })).toBeVisible();
    expect(page.url().split('#')[0]).toBe(address.split('#')[0]);
    expect(served.requests).toEqual([]);
  });
});
