// Writes the files that follow from the log's schema. They are committed, so that the agent builds without Node.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { readerModule } from './reader.ts';
import { scannerHeader } from './scanner.ts';
import { withTables } from './tables.ts';
import { enumerationsHeader, recordsHeader } from './writer.ts';

const inProject = (file: string): string => path.join(import.meta.dirname, '../..', file);

/** What each file should hold. */
export async function generatedFiles(): Promise<[file: string, content: string][]> {
  const reader = inProject('collector/agent-log/v2/records.generated.ts');
  const page = inProject('docs/log-format.md');
  return [
    [inProject('collector/agent/src/core/log/enumerations.generated.h'), enumerationsHeader()],
    [inProject('collector/agent/src/core/log/records.generated.h'), recordsHeader()],
    [inProject('collector/agent/src/core/log/flight/scanner.generated.h'), scannerHeader()],
    [reader, await format(readerModule(), { ...(await resolveConfig(reader)), filepath: reader })],
    [page, withTables(readFileSync(page, 'utf8'))],
  ];
}

if (process.argv[1] === import.meta.filename) {
  for (const [file, content] of await generatedFiles()) writeFileSync(file, content);
}
