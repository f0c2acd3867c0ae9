// What the surroundings offer to the views. A control is hidden, or done the browser's way, where its function is absent.
import type { Profile } from '../db/queries/insights/insights.ts';
import type { TabId } from './state/tabs.ts';
import type { Theme } from './state/theme.ts';

export type Command =
  | `show-${TabId}`
  | 'zoom-in'
  | 'zoom-out'
  | 'zoom-fit'
  | 'zoom-selection'
  | 'go-to-peak'
  | 'next-finding'
  | 'previous-finding'
  | 'find'
  | 'show-keys';

export interface Host {
  /** Shows a frame's file: in an editor, or in the page. */
  openSource?(location: { file: string; line: number | null }): void | Promise<void>;
  saveImage?(image: { name: string; png: Uint8Array }): void | Promise<void>;
  /** Writes the trace as an HTML report. */
  exportReport?(): void;
  /** Asks for a second trace to compare with. Gives its peak's profile, or null if the user cancels. */
  pickComparison?(): Promise<Profile | null>;
  /** The peak of an earlier run. The views open on the comparison with it. */
  comparison?: Profile | null;
  /** Goes back to the start page. */
  closeTrace?(): void;
  /** Applies and remembers a theme. */
  setTheme?(theme: Theme): void;
  /** Subscribes to menu commands, and gives the function that unsubscribes. */
  onCommand?(listener: (command: Command) => void): () => void;
}
