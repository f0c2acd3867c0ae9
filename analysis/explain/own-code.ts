// Which frames are the user's own, where every installed package counts as a library.
import { isInstalled } from '../blame.ts';
import type { SiteFrame } from './answers.ts';

const PACKAGE = /[\\/](?:site|dist)-packages[\\/]([^\\/.]+)/;
/** The script that an installer writes to start a package's command. */
const LAUNCHER = /[\\/]bin[\\/][^\\/.]+$/;

/**
 * Innermost first. `packages` are installed and yet the user's. A stack that lies wholly in installed code, as a
 * server's does, keeps all that is outside the frameworks.
 */
export function ownFrames(frames: SiteFrame[], packages: readonly string[]): SiteFrame[] {
  const outside = frames.filter((frame) => !frame.library && frame.language === 'python');
  const own = outside.filter((frame) =>
    isInstalled(frame) ? packages.includes(PACKAGE.exec(frame.file)?.[1] ?? '') : !LAUNCHER.test(frame.file),
  );
  return own.length > 0 ? own : outside;
}
