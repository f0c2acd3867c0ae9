// A trace may come from anyone. Its text has to stay text, and the page has to stay shut in.
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { report } from '../../service/report/report.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { describeNeeding } from '../support/needs.ts';
import { temporaryFolder, traceFromEvents } from '../support/traces.ts';
import { openReport } from './browser.ts';
import { launchApp, type RunningApp } from './launch.ts';
import { race } from './race.ts';
import { APP, runSql, see, showTab } from './workspace.ts';

const MARKUP = `<img id=planted src=x onerror="window.planted=1"></title></script><!--`;
const folder = temporaryFolder();
const sourceFile = path.join(folder, `<b id=planted>$(touch planted); 'x.py`);
const database = path.join(folder, 'markup.memlane');

const received: string[] = [];
const server = createServer((request, response) => {
  received.push(request.url!);
  response.end();
});
const serverUrl = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

beforeAll(async () => {
  const info = { file: MARKUP, host: MARKUP, command: MARKUP };
  const { databasePath } = await traceFromEvents(
    race(sourceFile, (text) => `${text} ${MARKUP}`),
    info,
  );
  await importTraces([databasePath], database, { title: MARKUP });
  await once(server.listen(0, '127.0.0.1'), 'listening');
});
afterAll(() => void server.close());

async function expectMarkupStaysText(page: Page) {
  await see(page.getByRole('article', { name: 'Finding' })).toContainText(`aten::mul ${MARKUP}`);
  await see(page.getByRole('article', { name: 'Finding' })).toContainText(path.basename(sourceFile));
  for (const name of [
    'Findings',
    'Timeline',
    'Memory',
    'Address map',
    'Blocks',
    'Summary',
    'Explain',
    'What if',
    'Compare',
  ]) {
    await showTab(page, name);
    await see(page.locator('#planted')).toHaveCount(0);
  }
  await runSql(page, "SELECT 'got ' || name FROM operations");
  await see(page.getByText(`got reader ${MARKUP}`)).toBeVisible();
  expect(await page.evaluate(() => 'planted' in window)).toBe(false);
}

/** The page's policy has to refuse both. Gives the directives that did. */
function tryToLoad(page: Page, url: string) {
  return page.evaluate(async (url) => {
    const refused: string[] = [];
    const both = new Promise((resolve) =>
      document.addEventListener(
        'securitypolicyviolation',
        (event) => refused.push(event.effectiveDirective) === 2 && resolve(0),
      ),
    );
    new Image().src = url;
    await fetch(url).catch(() => {});
    await both;
    return refused.sort();
  }, url);
}

describeNeeding(APP, 'an untrusted trace in the app', () => {
  const editorLog = path.join(folder, 'editor.json');
  let app: RunningApp;

  beforeAll(async () => {
    const editor = path.join(folder, 'editor.cjs');
    writeFileSync(
      editor,
      `require('fs').writeFileSync(${JSON.stringify(editorLog)}, JSON.stringify(process.argv.slice(2)))`,
    );
    writeFileSync(sourceFile, '');
    app = await launchApp({
      traces: [database],
      env: { MEMLANE_EDITOR: `"${process.execPath}" "${editor}" +{line} {file}` },
    });
  });
  afterAll(() => app.close());

  it('keeps markup as text', async () => {
    await expectMarkupStaysText(app.page);
    expect(app.errors).toEqual([]);
  });

  it("gives the editor a frame's path as one argument", async () => {
    await showTab(app.page, 'Findings');
    await app.page
      .getByRole('article', { name: 'Finding' })
      .getByRole('button', { name: /x\.py:4/ })
      .first()
      .click();
    await see
      .poll(() => existsSync(editorLog) && readFileSync(editorLog, 'utf8'))
      .toBe(JSON.stringify(['+4', sourceFile]));
  });

  it('runs the page sandboxed, without Node', async () => {
    const preferences = await app.inMain(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
    );
    expect(preferences).toMatchObject({
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      webSecurity: true,
    });
    const reachable = await app.page.evaluate(() => [typeof require, typeof process, typeof window.memlane.openPaths]);
    expect(reachable).toEqual(['undefined', 'undefined', 'undefined']);
  });

  it('refuses malformed requests and unknown queries', async () => {
    await expect(app.page.evaluate(() => window.memlane.setTheme('pink'))).rejects.toThrow(/malformed/);
    const query = app.page.evaluate(async () => {
      const { trace } = await window.memlane.state();
      return window.memlane.query(trace.id, { target: 'source', method: 'constructor' });
    });
    await expect(query).rejects.toThrow(/malformed/);
  });

  it('runs no command for a page that has shown a trace', async () => {
    const record = app.page.evaluate(
      (folder) => window.memlane.record({ command: 'true', folder, racecheck: false }),
      folder,
    );
    await expect(record).rejects.toThrow(/Close the trace/);
  });

  it('allows no request, permission, new window or navigation', async () => {
    expect(await tryToLoad(app.page, serverUrl())).toEqual(['connect-src', 'img-src']);
    expect(await app.page.evaluate(() => Notification.requestPermission())).toBe('denied');
    expect(await app.page.evaluate((url) => window.open(url), serverUrl())).toBeNull();
    const prevented = await app.inMain(({ BrowserWindow }, url) => {
      const { webContents } = BrowserWindow.getAllWindows()[0];
      void webContents.executeJavaScript(`location.href = ${JSON.stringify(url)}`);
      return new Promise((resolve) =>
        webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented)),
      );
    }, serverUrl());
    expect(prevented).toBe(true);
    expect(received).toEqual([]);
  });
});

describeNeeding('chromium', 'an untrusted trace in a report', () => {
  it('keeps markup as text, under a policy that forbids loading anything', async () => {
    await report([database], path.join(folder, 'markup.html'));
    const { page, requests, errors, close } = await openReport(path.join(folder, 'markup.html'));
    try {
      await expectMarkupStaysText(page);
      expect(await page.title()).toContain(MARKUP);
      expect([requests, errors]).toEqual([[], []]);
      expect(await tryToLoad(page, serverUrl())).toEqual(['connect-src', 'img-src']);
    } finally {
      await close();
    }
  });
});
