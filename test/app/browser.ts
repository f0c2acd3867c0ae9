import { pathToFileURL } from 'node:url';
import { chromium, type Page } from '@playwright/test';
import { findOnPath } from '../support/needs.ts';

export interface OpenPage {
  page: Page;
  /** Every request but for the page's own files and for data that it holds. */
  requests: string[];
  errors: string[];
  close(): Promise<void>;
}

async function openPage(url: string, colorScheme: 'light' | 'dark'): Promise<OpenPage> {
  const offline = url.startsWith('file:');
  const browser = await chromium.launch({
    executablePath: findOnPath('chromium', 'chromium-browser', 'google-chrome'),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'],
  });
  const context = await browser.newContext({ offline, colorScheme, viewport: { width: 1440, height: 873 } });
  const isOwn = (asked: string) => (offline ? asked === url : asked.startsWith(`${new URL(url).origin}/`));
  const requests: string[] = [];
  const errors: string[] = [];
  context.on('request', (request) => {
    if (!isOwn(request.url()) && !/^(blob|data):/.test(request.url())) requests.push(request.url());
  });
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  return { page, requests, errors, close: () => browser.close() };
}

/** Opens a report from disk in Chromium, with the network blocked. */
export const openReport = (file: string, colorScheme: 'light' | 'dark' = 'light') =>
  openPage(pathToFileURL(file).href, colorScheme);

/** Opens the address of a server on loopback. */
export const openServed = (address: string, colorScheme: 'light' | 'dark' = 'light') => openPage(address, colorScheme);
