import { useEffect, useEffectEvent } from 'react';
import { runAction, type Action } from '../state/commands.ts';
import { useHost, useTrace } from '../state/context.ts';
import { TABS } from '../state/tabs.ts';

/** Each row of the help, with the action of each of its keys. */
export const KEYS: { meaning: string; actions: Record<string, Action> }[] = [
  { meaning: 'Zoom in, zoom out: about the pointer, or else the instant', actions: { W: 'zoom-in', S: 'zoom-out' } },
  { meaning: 'Pan left, pan right', actions: { A: 'pan-left', D: 'pan-right' } },
  { meaning: 'Zoom the addresses of the lane under the pointer', actions: { E: 'bytes-in', Q: 'bytes-out' } },
  { meaning: 'Zoom to the selection or finding', actions: { F: 'zoom-selection' } },
  { meaning: 'Show the whole trace', actions: { 0: 'zoom-fit' } },
  { meaning: 'Fold or unfold idle time', actions: { I: 'toggle-idle' } },
  { meaning: 'Previous, next training step', actions: { B: 'previous-step', N: 'next-step' } },
  { meaning: 'Move the instant', actions: { ',': 'instant-earlier', '.': 'instant-later' } },
  { meaning: 'Move the instant to the peak', actions: { P: 'go-to-peak' } },
  { meaning: 'Previous, next finding or open question', actions: { '[': 'previous-finding', ']': 'next-finding' } },
  { meaning: 'Search; there, Enter goes to the next match', actions: { '/': 'find' } },
  { meaning: 'Clear the selection', actions: { Escape: 'clear-selection' } },
  { meaning: 'Show this help', actions: { '?': 'show-keys' } },
];

const ACTIONS = new Map<string, Action>([
  ...KEYS.flatMap(({ actions }) =>
    Object.entries(actions).map(([key, action]) => [key.toLowerCase(), action] as const),
  ),
  ...TABS.map(({ id }, index) => [String(index + 1), `show-${id}`] as const),
]);

const TAKES_KEYS = 'textarea, select, input:not([type=checkbox], [type=radio])';

/** Runs the keys' actions and the host's menu commands. */
export function useCommands(): void {
  const trace = useTrace();
  const { onCommand } = useHost();
  const run = useEffectEvent((action: Action) => runAction(trace, action));

  useEffect(() => onCommand?.((command) => run(command)), [onCommand]);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      // Some layouts type brackets with AltGr, which reports as Ctrl and Alt.
      const modified = (event.ctrlKey || event.metaKey) && !event.altKey;
      if (event.defaultPrevented || modified || document.querySelector('dialog[open], :popover-open')) return;
      const target = event.target as HTMLElement;
      if (target.matches(TAKES_KEYS)) {
        if (event.key === 'Escape') target.blur();
        return;
      }
      const action = ACTIONS.get(event.key.toLowerCase());
      if (!action) return;
      event.preventDefault();
      run(action);
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}
