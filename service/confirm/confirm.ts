import { existsSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { startRecording, type Recording } from '../record/start-recording.ts';
import { scratchFolder } from '../scratch.ts';
import { storeOutcomes } from './outcomes.ts';
import type { Plan } from './plan.ts';

export const planText = (plan: Plan): string => `${JSON.stringify(plan, null, 2)}\n`;

export interface Rerun {
  command: string[];
  paused?: boolean;
  /** Resolves as `exited` does. */
  waitFor(recording: Recording): Promise<number>;
}

/** Runs the command under the plan. The runner prints the outcomes, or why there are none. */
export async function confirm(
  database: string,
  plan: Plan,
  { waitFor, ...options }: Rerun,
): Promise<{ status: number; stored: boolean }> {
  const scratch = scratchFolder();
  try {
    const planFile = path.join(scratch.path, 'plan.json');
    const logDir = path.join(scratch.path, 'logs');
    await writeFile(planFile, planText(plan));
    const status = await waitFor(startRecording({ ...options, logDir, planFile }));
    const stored = existsSync(logDir) && readdirSync(logDir).some((name) => name.endsWith('.outcomes'));
    if (stored) await storeOutcomes(database, logDir);
    return { status, stored };
  } finally {
    scratch.remove();
  }
}
