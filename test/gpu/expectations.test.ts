import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../support/traces.ts';
import { faultsOfBadTwin, faultsOfCorrectRun, KINDS, markedLine } from './expectations.ts';

const sideAt = (file: string, line: number) => ({ role: '', site: { file, line }, forwardStack: [] });
const finding = (file: string, severity: string, earlier: number, later: number) => ({
  kind: KINDS[file],
  severity,
  earlier: sideAt(file, earlier),
  later: sideAt(file, later),
});

it('refuses a case whose mark is missing or given twice', () => {
  const file = path.join(temporaryFolder(), 'case.py');
  writeFileSync(file, 'read()  # LATER\nwrite()  # LATER\n');
  expect(() => markedLine(file, 'EARLIER')).toThrow('must mark one line as EARLIER, and marks 0');
  expect(() => markedLine(file, 'LATER')).toThrow('and marks 2');
});

it('takes a finding only at the marked lines, or in the library that a case names', () => {
  const file = 'torch_side_reader.py';
  const [earlier, later] = [markedLine(file, 'EARLIER'), markedLine(file, 'LATER')];
  expect(faultsOfBadTwin(file, [finding(file, 'error', earlier, later)])).toEqual([]);
  expect(faultsOfBadTwin(file, [finding(file, 'error', earlier + 1, later)])[0]).toContain('at the marked lines');
  const unmarked = 'smem_async_race.cu';
  const misplaced = finding(unmarked, 'error', 1, markedLine(unmarked, 'LATER'));
  expect(faultsOfBadTwin(unmarked, [misplaced])[0]).toContain('at the marked lines');
});

it('allows a good twin no error or warning, nor the advice that it was written to avoid', () => {
  const faults = (file: string, severity: string) => faultsOfCorrectRun([finding(file, severity, 1, 2)], file).length;
  expect(['error', 'warning', 'advice'].map((severity) => faults('torch_side_reader.py', severity))).toEqual([1, 1, 0]);
  expect(faults('torch_pinned_rounding.py', 'advice')).toBe(1);
});
