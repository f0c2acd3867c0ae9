import { pathToFileURL } from 'node:url';
import { chromium, type Page } from '@playwright/test';
import { findOnPath } from '../support/needs.ts';

export interface OpenReport {
  page: Page;
  /** Every request but for the report itself and for data that it holds. */
  requests: string[];
  errors: string[];
  close(): Promise<void>;
}

/** Opens a report from disk in Chromium, with the network blocked. */
export async function openReport(file: string, colorScheme: 'light' | 'dark' = 'light'): Promise<OpenReport> {
  const browser = await chromium.launch({
    executablePath: findOnPath('chromium', 'chromium-browser', 'google-chrome'),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND'],
  });
  const context = await browser.newContext({ offline: true, colorScheme, viewport: { width: 1440, height: 873 } });
  const url = pathToFileURL(file).href;
  const requests: string[] = [];
  const errors: string[] = [];
  context.on('request', (request) => {
    if (request.url() !== url && !/^(blob|data):/.test(request.url())) requests.push(request.url());
  });
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  return { page, requests, errors, close: () => browser.close() };
}
