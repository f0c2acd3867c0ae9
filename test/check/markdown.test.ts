import path from 'node:path';
import { expect, it } from 'vitest';
import { findingMarkdown } from '../../db/queries/finding-markdown.ts';
import { code, codeBlock, prose } from '../../db/queries/markdown.ts';
import { BASE, MAIN, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { memlane } from '../support/cli.ts';
import { FIXTURES, traceFromEvents } from '../support/traces.ts';

const recording = (name: string) => path.join(FIXTURES, 'recordings', name);

it('prints the two lines, the missing order and the edit, and keeps the exit status', () => {
  const { stdout, status } = memlane('check', '--markdown', recording('torch_missing_wait.bad'));
  expect(status).toBe(1);
  expect(stdout).toMatch(/^### stream-race \(error\) at `torch_missing_wait\.py:\d+`\n/);
  expect(stdout).toContain('```python\ntorch.mul(source, 2, out=bucket[:N])  # EARLIER\n```');
  expect(stdout).toContain('```python\ntorch.add(bucket, 1, out=out)  # LATER\n```');
  expect(stdout).toMatch(
    /\*\*Missing order:\*\* nothing makes stream \d+ wait for the earlier operation on stream \d+/,
  );
  expect(stdout).toContain('At stake is');
  expect(stdout).toMatch(/```python\n.*wait_stream\(left\)\n```/);
});

it('says what was checked when there is no finding', () => {
  const { stdout, status } = memlane('check', '--markdown', recording('torch_missing_wait.good'));
  expect([stdout, status]).toEqual([expect.stringMatching(/^No findings\.\n\nChecked \d+ accesses/), 0]);
});

it("gives the versions and the rerun's outcome, and names a package's file from its root", async () => {
  const s = new Scenario();
  s.emit({ type: 'version', of: 'PyTorch', version: '2.11.0+cu128' });
  s.emit({ type: 'device', device: 0, name: 'A GPU', totalBytes: null });
  s.alloc(BASE);
  s.work(MAIN, [write(BASE)]);
  s.work(SIDE, [read(BASE)]);
  const { source } = await traceFromEvents(s.events);
  const [finding] = await source.findings();
  const site = { ...finding.later.site!, file: '/home/me/venv/lib/site-packages/library/loader.py', line: 7 };
  const confirmation = { outcome: 'confirmed', detail: 'The bytes differed.' } as const;
  const text = findingMarkdown(
    { ...finding, later: { ...finding.later, site }, confirmation },
    await source.overview(),
  );
  expect(text).toContain('**Later** at `library/loader.py:7`');
  expect(text).not.toContain('/home');
  expect(text).toContain('Confirmed. The bytes differed.\n\n**Recorded with:** PyTorch 2.11.0+cu128, A GPU.');
});

it("keeps a trace's text from becoming markup, a link or a mention", () => {
  expect(prose('Add `a[0] * b` to <b>my_file</b>\n![x](y)')).toBe(
    'Add `a[0] * b` to \\<b\\>my_file\\</b\\> !\\[x\\](y)',
  );
  expect(prose('ask @someone')).toBe('ask  `@someone` ');
  expect(prose('``<i>`')).toBe('\\`\\`\\<i\\>\\`');
  expect(code('a`b\u001b')).toBe('`` a`b  ``');
  expect(codeBlock('```\nx', 'python')).toBe('````python\n```\nx\n````');
});
