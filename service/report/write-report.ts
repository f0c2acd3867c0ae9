import { renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../../collector/input-error.ts';
import { asInputError, InputFile } from '../../collector/input-file.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { precomputeInsights } from '../../db/queries/insights/stored-insights.ts';
import { copyToShare } from '../../db/copy/copy.ts';
import { Stripper, type StripOptions } from '../../db/copy/stripper.ts';
import type { OpenTrace } from '../open-trace.ts';
import { reportPage } from './report-page.ts';
import { scratchFolder, type Scratch } from '../scratch.ts';

/** Mail servers commonly refuse more than 25 MB. */
const MAX_REPORT_BYTES = 24_000_000;
const BASE64_GROWTH = 4 / 3;

export interface ReportOptions extends StripOptions {
  maxBytes?: number;
}

export interface WrittenReport {
  bytes: number;
  /** What it leaves out of a large trace. */
  omitted: string[];
}

/** Refuses an output that cannot be written, or whose replacement would lose anything but a web page. */
export async function checkReportOutput(output: string): Promise<void> {
  const existing = statSync(output, { throwIfNoEntry: false });
  if (!existing) {
    if (statSync(path.dirname(output), { throwIfNoEntry: false })?.isDirectory()) return;
    throw new InputError(output, 'its folder does not exist');
  }
  if (!existing.isFile()) throw new InputError(output, 'not a regular file, so it cannot be the output');
  if (existing.size === 0) return;
  const head = (await InputFile.open(output)).head.toString('utf8', 0, 1024);
  if (!/^\s*<(?:!doctype )?html/i.test(head))
    throw new InputError(output, 'it exists and is not an HTML file, so it is left alone');
}

/** `output` appears whole or not at all. */
export async function writeReport(
  { databasePath, source, driver }: Omit<OpenTrace, 'close'>,
  output: string,
  { maxBytes = MAX_REPORT_BYTES, ...strip }: ReportOptions = {},
): Promise<WrittenReport> {
  await checkReportOutput(output);
  const stripper = new Stripper(driver, strip);
  const { title, omitted } = await source.overview();
  // Answers worked out from part of a trace would be wrong.
  if (omitted.length > 0)
    throw new InputError(title, 'it is already a reduced copy; make the report from the whole trace');
  const page = reportPage(stripper.value(title), stripper.value(await precomputeInsights(createInsights(driver))));

  let beside: Scratch | undefined;
  try {
    const room = Math.max(maxBytes - Buffer.byteLength(page(Buffer.alloc(0))), 0) / BASE64_GROWTH;
    const copy = await copyToShare({ databasePath, driver }, { maxBytes: room, stripper });
    const html = page(copy.gzipped);
    beside = scratchFolder(path.dirname(output));
    const draft = path.join(beside.path, 'report.html');
    writeFileSync(draft, html);
    renameSync(draft, output);
    return { bytes: Buffer.byteLength(html), omitted: copy.omitted };
  } catch (error) {
    throw asInputError(output, error);
  } finally {
    beside?.remove();
  }
}
