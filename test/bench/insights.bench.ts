// `explain`, `whatif` and `diff` on a long PyTorch snapshot, beside the import of the same file.
// Usage: node test/bench/insights.bench.ts [EVENTS]
import assert from 'node:assert/strict';
import { openTrace } from '../../service/open-trace.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import { longSnapshot } from './long-snapshot.ts';

const events = Number(process.argv.slice(2).find((argument) => /^\d+$/.test(argument)) ?? 1_000_000);
const file = longSnapshot(events);
const rows: [string, number][] = [];

async function timed<T>(name: string, work: () => Promise<T>): Promise<T> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  rows.push([name, (user + system) / 1e6]);
  return result;
}

const trace = await timed('import', () => openTrace([file]));
// A driver of its own makes each question read the trace afresh, as a command does.
const fresh = () => createInsights({ ...trace.driver });
const { devices } = await timed('explain', () => fresh().explain());
const replayed = await timed('whatif --conf', () => fresh().whatIf({ conf: 'expandable_segments:True' }));
await timed('whatif, ranking the usual choices', () => fresh().whatIf({}));
await timed('diff, one side', () => fresh().profile({ at: 'peak' }));
trace.close();

assert.deepEqual(devices[0]!.growth.leaks, []);
assert.equal(
  replayed.devices[0]!.replay!.baseline.peakReservedBytes,
  expected['pytorch/plain.pickle'].peakReservedBytes,
);
console.log(`| ${events.toLocaleString('en-US')} events | CPU seconds | Ratio to import |\n|---|---:|---:|`);
for (const [name, seconds] of rows)
  console.log(`| ${name} | ${seconds.toFixed(2)} | ${(seconds / rows[0]![1]).toFixed(2)} |`);
