// Fails if the agent's includes break a rule.
import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { includeFaults } from './include-rules.ts';

const cwd = path.join(import.meta.dirname, '../collector/agent/src');
const files = globSync('**/*.{h,cpp}', { cwd }).sort();
const faults = includeFaults(new Map(files.map((file) => [file, readFileSync(path.join(cwd, file), 'utf8')])));
for (const fault of faults) console.error(`collector/agent/src: ${fault}`);
if (faults.length > 0) process.exitCode = 1;
