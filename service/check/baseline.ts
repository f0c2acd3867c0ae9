import * as z from 'zod';
import { SEVERITIES } from '../../analysis/records.ts';
import { InputError } from '../../collector/input-error.ts';
import { PEAK_LEVELS } from './growth.ts';
import { readOptionFile } from './option-file.ts';

const PLACE = z.object({ file: z.string(), line: z.number().nullable() });
/** These only describe an entry that no longer occurs, so a baseline may have been cut down to its fingerprints. */
const ENTRY = z.object({ fingerprint: z.string(), kind: z.string().optional().catch(undefined) });
const SIDE = z.object({ site: PLACE.nullable() }).optional().catch(undefined);

const SITE = PLACE.extend({
  function: z.string(),
  language: z.enum(['python', 'native', 'device', 'operator']),
  library: z.boolean(),
  source: z.string().nullable(),
});
const COUNT = z.number().nonnegative();
const LINE = z.object({
  ...{ name: z.string(), site: SITE.nullable(), bytes: COUNT, blocks: COUNT, allocations: COUNT },
  ...{ callees: z.array(z.string()), sizes: z.array(COUNT) },
});

const BASELINE = z.object({
  deep: z.boolean().default(false),
  findings: z.array(ENTRY.extend({ severity: z.enum(SEVERITIES), earlier: SIDE, later: SIDE })),
  unseen: z.array(ENTRY.extend({ open: z.boolean().optional(), sites: z.array(PLACE).optional() })).default([]),
  peaks: z
    .array(
      z.object({
        level: z.enum(PEAK_LEVELS),
        bytes: COUNT,
        process: z.string(),
        device: z.number(),
        lines: z.array(LINE),
      }),
    )
    .default([]),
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
