import * as z from 'zod';
import { SEVERITIES } from '../../analysis/records.ts';
import { InputError } from '../../collector/input-error.ts';
import { readOptionFile } from './option-file.ts';

const BASELINE = z.object({
  findings: z.array(z.object({ fingerprint: z.string(), severity: z.enum(SEVERITIES) })),
  unseen: z.array(z.object({ fingerprint: z.string() })).default([]),
});

export type Baseline = z.infer<typeof BASELINE>;

/** Reads what an earlier `check --json` listed. */
export async function readBaseline(path: string): Promise<Baseline> {
  const text = await readOptionFile(path);
  try {
    return BASELINE.parse(JSON.parse(text));
  } catch {
    throw new InputError(path, 'not a baseline: write one with "memlane check TRACE --json > FILE"');
  }
}
