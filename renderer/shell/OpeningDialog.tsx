import { formatBytes } from '../ui/format.ts';
import { bridge, type Opening } from './bridge.ts';
import { Dialog } from './Dialog.tsx';
import { pathsTitle } from './paths-title.ts';

export function OpeningDialog({ paths, done, total }: Opening) {
  const reading = done > 0 && done < total;
  const otherwise = done > 0 ? 'Building the zoom levels…' : 'Starting…';
  return (
    <div className="shell-opening">
      <Dialog title={`Opening ${pathsTitle(paths)}`} onCancel={() => bridge.cancelOpening()}>
        <progress aria-label="Import progress" value={reading ? done / total : undefined} />
        <p className="shell-row muted">
          <span className="spacer">{reading ? `Read ${formatBytes(done)} of ${formatBytes(total)}` : otherwise}</span>
          {reading && <span className="number">{Math.floor((100 * done) / total)}%</span>}
        </p>
      </Dialog>
    </div>
  );
}
