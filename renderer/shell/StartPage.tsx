import { CircleDot, FileUp, FolderOpen, FolderSync, type LucideIcon } from 'lucide-react';
import { Button } from '../ui/Button.tsx';
import { baseName } from '../ui/format.ts';
import { bridge } from './bridge.ts';
import icon from './icon.svg';
import { pathsTitle } from './paths-title.ts';
import './start-page.css';
import { useWindowState } from './window-state.ts';

const FORMATS =
  'PyTorch snapshots and profiler traces, JAX and TensorFlow profiles, Nsight Systems, RMM, rocprofv3, MXNet, compute-sanitizer';

interface TileProps {
  icon: LucideIcon;
  title: string;
  text: string;
  disabled?: boolean;
  onClick(): void;
}

function Tile({ icon: Icon, title, text, ...rest }: TileProps) {
  return (
    <button type="button" className="start-tile start-action" {...rest}>
      <Icon size={18} aria-hidden />
      <strong>{title}</strong>
      <span className="muted">{text}</span>
    </button>
  );
}

function RecentEntry({ paths, index }: { paths: string[]; index: number }) {
  const first = paths[0] ?? '';
  return (
    <li>
      <button type="button" title={paths.join('\n')} onClick={() => bridge.openRecent(index)}>
        <strong className="ellipsis">{pathsTitle(paths)}</strong>
        <span className="muted ellipsis">{first.slice(0, -baseName(first).length - 1)}</span>
      </button>
    </li>
  );
}

export function StartPage() {
  const { recent, examples, canRecord } = useWindowState();
  return (
    <main className="start">
      <header>
        <img src={icon} alt="" width={52} height={52} />
        <div>
          <h1>Memlane</h1>
          <p className="muted">See where GPU memory went, and when it was reused too early.</p>
        </div>
      </header>

      <section className="start-ways" aria-label="Open or record">
        <div className="start-open">
          <h2>Drop a trace anywhere in this window</h2>
          <div className="shell-row">
            <Button variant="primary" icon={FileUp} onClick={() => bridge.chooseTrace('files')}>
              Open files…
            </Button>
            <Button icon={FolderOpen} onClick={() => bridge.chooseTrace('folder')}>
              Open folder…
            </Button>
          </div>
          <small className="muted">Memlane recordings, {FORMATS}</small>
        </div>
        <Tile
          icon={CircleDot}
          title="Record a command…"
          text={canRecord ? 'Run a CUDA program here and watch its timeline grow.' : 'Needs Linux and an NVIDIA GPU.'}
          disabled={!canRecord}
          onClick={() => bridge.showDialog('record')}
        />
        <Tile
          icon={FolderSync}
          title="Follow a log folder…"
          text="Watch a recording that another machine is writing."
          onClick={() => bridge.followLogFolder()}
        />
      </section>

      <div className="start-lists">
        <section aria-labelledby="start-examples">
          <h3 id="start-examples">Examples</h3>
          <div className="start-examples">
            {examples.map(({ id, title, description, source }) => (
              <button key={id} type="button" className="start-tile" onClick={() => bridge.openExample(id)}>
                <strong>{title}</strong>
                <span className="muted">{description}</span>
                <small>{source}</small>
              </button>
            ))}
          </div>
        </section>
        <section aria-labelledby="start-recent">
          <h3 id="start-recent">Recent</h3>
          {recent.length === 0 && <p className="start-none muted">Traces that you open are listed here.</p>}
          <ul className="start-recent">
            {recent.map((paths, index) => (
              <RecentEntry key={paths.join('\n')} paths={paths} index={index} />
            ))}
          </ul>
        </section>
      </div>
    </main>
  );
}
