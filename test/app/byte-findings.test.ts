import { expect, it } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { traceFromEvents } from '../support/traces.ts';
import { byteFindings } from './byte-findings.ts';
import { launchApp } from './launch.ts';
import { APP, see } from './workspace.ts';

const DRAWN = [
  /block · 4 KiB.*1 KiB accessed by both/,
  /kernel's block · 1000 B.*rounding.*256 B out of bounds/,
  /block · 512 B.*no block.*64 B out of bounds/,
  /block · 4 KiB.*1 KiB read, but never written/,
  /temporary · 4 KiB.*output · 1 KiB.*1 KiB overwritten/,
];

describeNeeding(APP, 'findings about place', () => {
  it('are drawn by address, and say how each side is known', async () => {
    const { databasePath } = await traceFromEvents(byteFindings().log());
    const { page, errors, close } = await launchApp({ traces: [databasePath] });
    try {
      const finding = page.getByRole('article', { name: 'Finding' });
      for (const [index, drawn] of DRAWN.entries()) {
        await page.getByRole('listbox', { name: 'Findings' }).getByRole('option').nth(index).click();
        await see(finding.getByRole('img', { name: 'Finding diagram' })).toContainText(drawn);
        await see(finding).toContainText(/In conflict: \d+ \w+ at 0x/);
        await see(finding.getByRole('region', { name: 'later operation' })).toContainText(/observed|declared/);
      }
      expect(errors).toEqual([]);
    } finally {
      await close();
    }
  });
});
