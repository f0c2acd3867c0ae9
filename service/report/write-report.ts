import { existsSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import type { Driver } from '../../db/queries/driver.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import type { Profile } from '../../db/queries/insights/insights.ts';
import { precomputeInsights } from '../../db/queries/insights/stored-insights.ts';
import { copyToShare } from '../../db/copy/copy.ts';
import { Stripper, type StripOptions } from '../../db/copy/stripper.ts';
import { fileVersion } from '../file-version.ts';
import type { OpenTrace } from '../open-trace.ts';
import { checkOutputPlace, writeOutput } from '../output-file.ts';
import { reportPage } from './report-page.ts';

/** Mail servers commonly refuse more than 25 MB. */
const MAX_REPORT_BYTES = 24_000_000;
const BASE64_GROWTH = 4 / 3;

export interface ReportOptions extends StripOptions {
  maxBytes?: number;
  /** A run to compare with, of which the report keeps what each line holds at the peak, and the findings. */
  earlier?: Driver;
}

export interface WrittenReport {
  bytes: number;
  /** What it leaves out of a large trace. */
  omitted: string[];
}

/** Refuses an output that cannot be written, or whose replacement would lose anything but a web page. */
export async function checkReportOutput(output: string, inputs: readonly string[] = []): Promise<void> {
  if (!existsSync(path.dirname(output))) throw new InputError(output, 'its folder does not exist');
  if (!checkOutputPlace(output, inputs)) return;
  const head = (await InputFile.open(output)).head.toString('utf8', 0, 1024);
  if (!/^\s*<(?:!doctype )?html/i.test(head))
    throw new InputError(output, 'it exists and is not an HTML file, so it is left alone');
}

async function earlierProfile(driver: Driver, stripper: Stripper, otherTitle: string): Promise<Profile> {
  const profile = await createInsights(driver).profile({ at: 'peak' });
  const stripped = stripper.forTrace(driver).value(profile);
  const isAmbiguous = stripped.title === stripper.value(otherTitle, 'title');
  return isAmbiguous ? { ...stripped, title: `the earlier ${stripped.title}` } : stripped;
}

/** Reads the trace through its one open handle, so it may be replaced or removed meanwhile. */
export async function writeReport(
  { databasePath, source, driver }: Omit<OpenTrace, 'close'>,
  output: string,
  { maxBytes = MAX_REPORT_BYTES, earlier, ...strip }: ReportOptions = {},
): Promise<WrittenReport> {
  const before = fileVersion(databasePath);
  await checkReportOutput(output);
  const stripper = new Stripper(driver, strip);
  const { title, omitted } = await source.overview();
  // Answers worked out from part of a trace would be wrong.
  if (omitted.length > 0)
    throw new InputError(title, 'it is already a reduced copy; make the report from the whole trace');
  const page = reportPage(
    stripper.value(title, 'title'),
    stripper.value(await precomputeInsights(createInsights(driver))),
    earlier ? await earlierProfile(earlier, stripper, title) : null,
  );

  const room = Math.max(maxBytes - Buffer.byteLength(page(Buffer.alloc(0))), 0) / BASE64_GROWTH;
  const copy = await copyToShare(driver, { maxBytes: room, stripper });
  // `cp` writes into the very file that is open.
  const after = fileVersion(databasePath);
  if (before?.identity === after?.identity && before?.content !== after?.content)
    throw new InputError(databasePath, 'it changed while it was read; make the report again');
  const html = page(copy.gzipped);
  await writeOutput(output, html);
  return { bytes: Buffer.byteLength(html), omitted: copy.omitted };
}
