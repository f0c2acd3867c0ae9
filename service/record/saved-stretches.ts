import { readdirSync } from 'node:fs';
import path from 'node:path';
import { SAVED_SUFFIX } from '../../collector/agent-log/sidecar.ts';
import { tagged } from './shared-output.ts';

/** The earlier stretches that a flight recorder saved among its logs, each with its database's place beside `output`. */
export function savedStretches(logDir: string, output: string): { logs: string; database: string }[] {
  return readdirSync(logDir)
    .filter((name) => name.endsWith(SAVED_SUFFIX))
    .sort()
    .map((name) => ({
      logs: path.join(logDir, name),
      database: tagged(output, `.${path.basename(name, SAVED_SUFFIX)}`),
    }));
}
