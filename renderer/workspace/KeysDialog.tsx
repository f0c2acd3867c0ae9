import { X } from 'lucide-react';
import { Fragment } from 'react';
import { useTrace } from '../state/context.ts';
import { TABS } from '../state/tabs.ts';
import { IconButton } from '../ui/Button.tsx';
import { Facts } from '../ui/Facts.tsx';
import { KEYS } from './keys.ts';

const open = (dialog: HTMLDialogElement | null) => dialog?.showModal();

export function KeysDialog() {
  const { store } = useTrace();
  return (
    <dialog
      ref={open}
      className="keys"
      aria-label="Keys and gestures"
      onClose={() => store.setState({ showingKeys: false })}
    >
      <header>
        <h2>Keys and gestures</h2>
        <IconButton icon={X} label="Close" onClick={(event) => event.currentTarget.closest('dialog')!.close()} />
      </header>
      <dl className="facts">
        {KEYS.map(({ meaning, actions }) => (
          <Fragment key={meaning}>
            <dt>
              {Object.keys(actions).map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </Fragment>
        ))}
        <dt>
          <kbd>1</kbd>to <kbd>{TABS.length}</kbd>
        </dt>
        <dd>Change tab</dd>
      </dl>
      <Facts
        facts={[
          ['Drag', 'Pan'],
          ['Pinch, Ctrl + wheel', 'Zoom in time'],
          ['Alt + wheel', 'Zoom a lane’s addresses'],
          ['Shift + wheel', 'Pan in time'],
          ['Wheel', 'Scroll the lanes, or zoom if they all fit'],
          ['Click', 'Select, or move the instant on a curve'],
          ['Double-click', 'Zoom to a block, range or frame'],
          ['Arrow keys', 'Pick a block in the lanes; move within a list, a table, the flame graph or a segment'],
        ]}
      />
    </dialog>
  );
}
