import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { locateSource, openInEditor } from '../../electron/editor.ts';
import { temporaryFolder } from '../support/traces.ts';

const root = realpathSync(temporaryFolder());
const project = path.join(root, 'project');
mkdirSync(path.join(project, 'models'), { recursive: true });
for (const name of ['project/net.py', 'project/models/net.py', 'project/a.code-workspace', 'outside.py'])
  writeFileSync(path.join(root, name), '');
symlinkSync(path.join(project, 'a.code-workspace'), path.join(project, 'link.py'));

afterEach(() => vi.unstubAllEnvs());

describe('finding a frame’s file', () => {
  it('takes the longest tail of a path from another machine', () => {
    expect(locateSource('/cluster/job/models/net.py', [project])).toBe(path.join(project, 'models/net.py'));
    expect(locateSource('C:\\job\\net.py', [project])).toBe(path.join(project, 'net.py'));
  });

  it.each([
    ['/cluster/job/missing.py', /is not on this computer/],
    ['../outside.py', /is not on this computer/],
    ['models', /is not on this computer/],
    ['--help', /is not on this computer/],
    ['a.code-workspace', /is not a source file/],
    ['link.py', /is not a source file/],
  ])('refuses %s', (recorded, message) => {
    expect(() => locateSource(recorded, [project])).toThrow(message);
  });
});

describe('without an editor on the PATH', () => {
  const open = (schemes: string[], openUrl = vi.fn()) => {
    vi.stubEnv('PATH', project);
    vi.stubEnv('MEMLANE_EDITOR', '');
    const handlesUrl = (url: string) => schemes.some((scheme) => url.startsWith(scheme));
    return openInEditor('/my work/a#b.py', 7, { editor: null, handlesUrl, openUrl });
  };

  it('uses an editor’s own URL scheme', async () => {
    const openUrl = vi.fn();
    await open(['zed:'], openUrl);
    expect(openUrl.mock.calls).toEqual([['zed://file/my%20work/a%23b.py:7']]);
  });

  it('says how to choose one', () => expect(open([])).rejects.toThrow(/No editor was found.*MEMLANE_EDITOR/));
});
