// Usage: node test/app/screenshot.ts OUT.png [TRACE…] [--theme dark] [--size 1440x900] [--tab NAME]…
import { parseArgs } from 'node:util';
import { launchApp } from './launch.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    theme: { type: 'string', default: 'light' },
    size: { type: 'string', default: '1440x900' },
    tab: { type: 'string', multiple: true, default: [] },
  },
});
const [output, ...traces] = positionals;
const [width, height] = values.size.split('x').map(Number);

const { page, errors, close } = await launchApp({ traces, theme: values.theme, size: { width, height } });
try {
  await page
    .locator(traces.length > 0 ? '[role=tab], [role=alert]' : 'h1')
    .first()
    .waitFor({ timeout: 60_000 });
  for (const name of values.tab) await page.getByRole('tab', { name }).first().click();
  await page.waitForFunction(() => !document.querySelector('[aria-busy=true], [data-drawn=stale]'));
  await page.waitForTimeout(300);
} finally {
  await page.screenshot({ path: output });
  for (const error of errors) console.error(error);
  await close();
}
