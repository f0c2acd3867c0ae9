import * as z from 'zod';
import { InputError } from '../../collector/input-error.ts';
import { readOptionFile } from './option-file.ts';

const BASELINE = z.object({ findings: z.array(z.object({ fingerprint: z.string(), severity: z.string() })) });

export type BaselineEntry = z.infer<typeof BASELINE>['findings'][number];

/** Reads the findings of an earlier `check --json`. */
export async function readBaseline(path: string): Promise<BaselineEntry[]> {
  const text = await readOptionFile(path);
  try {
    return BASELINE.parse(JSON.parse(text)).findings;
  } catch {
    throw new InputError(path, 'not a baseline: write one with "memlane check TRACE --json > FILE"');
  }
}
