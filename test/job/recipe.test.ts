// Runs the shell steps of docs/ci.md as they stand.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { buildAgentAndMock } from '../agent/harness.ts';
import { CLI } from '../support/cli.ts';
import { describeNeeding, ROOT } from '../support/needs.ts';
import { reportParts } from '../support/stored-bytes.ts';
import { fixture, folderOf } from './support.ts';

const PAGE = readFileSync(path.join(ROOT, 'docs/ci.md'), 'utf8');
const WRITE_BASELINE = /```sh\n([^`]*)```/.exec(PAGE)[1];
const STEPS = [...PAGE.matchAll(/- name: (.*)\n(?: +if: (.*)\n)? +run: \|\n((?: {10}.*\n)+)/g)];

/** With no GPU, the program leaves the logs that a real run of it left. */
const program = (twin: string) =>
  `import os, shutil\nshutil.copytree(${JSON.stringify(fixture(`waste/held_logits.${twin}`))}, os.environ["MEMLANE_LOG_DIR"], dirs_exist_ok=True)\n`;

describeNeeding(['cuda-headers', 'python'], 'the recipe', () => {
  beforeAll(buildAgentAndMock);

  it('passes on main, and fails a pull request whose peak has grown', () => {
    const cwd = folderOf({
      'train.py': program('good'),
      'bin/memlane': `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    });
    const file = (name: string) => path.join(cwd, name);
    chmodSync(file('bin/memlane'), 0o755);
    const env = {
      ...process.env,
      PATH: file('bin') + path.delimiter + process.env.PATH,
      GITHUB_STEP_SUMMARY: file('summary.md'),
    };
    const shell = (script: string) => spawnSync('bash', ['-e', '-c', script], { cwd, env, encoding: 'utf8' });
    const workflow = (event: string) =>
      Object.fromEntries(
        STEPS.filter(([, , condition]) => !condition?.includes('event_name') || condition.includes(event)).map(
          ([, name, , script]) => [name, shell(script)],
        ),
      );

    expect(STEPS).toHaveLength(PAGE.match(/ run:/g).length);
    expect(shell(WRITE_BASELINE).status).toBe(0);
    expect(Object.values(workflow('push')).map(({ status }) => status)).toEqual([0, 0, 0, 0]);
    expect([existsSync(file('memlane.html')), existsSync(file('main.memlane'))]).toEqual([true, true]);

    writeFileSync(file('train.py'), program('bad'));
    expect(workflow('pull_request')).toMatchObject({
      Record: { status: 0 },
      'Compare with main': { status: 0 },
      Check: { status: 1, stdout: expect.stringContaining('+512 MiB at held_logits.py:11') },
    });
    expect(readFileSync(file('summary.md'), 'utf8')).toContain('512 MiB more is live');
    expect(JSON.parse(readFileSync(file('memlane.sarif'), 'utf8')).runs[0].results[0].ruleId).toBe('peak-growth');
    expect(JSON.parse(reportParts(file('memlane.html')).comparison).sites).toContainEqual(
      expect.objectContaining({ name: 'held_logits.py:11' }),
    );
  }, 180_000);
});
