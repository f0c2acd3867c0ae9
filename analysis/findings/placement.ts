// Chooses the frame of a stack at which a wait belongs.
import { isLibraryFrame } from '../blame.ts';
import type { Catalog } from '../catalog.ts';
import type { Frame, StackId } from '../events.ts';
import { statementAt } from './source-names.ts';

/** From the blamed frame outwards. A library's frames count only if one of them is blamed. */
function editableFrames(catalog: Catalog, stack: StackId): Frame[] {
  const [frames, site] = [catalog.frames(stack), catalog.site(stack)];
  if (site === null) return [];
  return frames.slice(frames.indexOf(site)).filter((frame) => isLibraryFrame(site) || !isLibraryFrame(frame));
}

/** The frame that switched to the stream on which a call was made. */
export const streamSwitchOf = (catalog: Catalog, stack: StackId): Frame | undefined =>
  editableFrames(catalog, stack).find((frame) => statementAt(catalog, frame)?.streamBlockLine !== undefined);

const functionKey = ({ file, function: name }: Frame): string => `${file} ${name}`;
const lineKey = ({ file, line }: Frame): string => `${file}:${line}`;

const capturedCode = new WeakMap<Catalog, { stacks: number; keys: Set<string> }>();

/** The lines within a capture and the functions that they call. Where its start is out of sight, the blamed line. */
function capturedKeys(catalog: Catalog): Set<string> {
  const known = capturedCode.get(catalog);
  if (known?.stacks === catalog.capturedStacks.size) return known.keys;
  const keys = new Set<string>();
  for (const stack of catalog.capturedStacks) {
    const frames = editableFrames(catalog, stack);
    const start = frames.findLastIndex((frame) => statementAt(catalog, frame)?.inCapture);
    for (const frame of frames.slice(0, Math.max(0, start))) keys.add(functionKey(frame));
    const outermost = frames[Math.max(0, start)];
    if (outermost) keys.add(lineKey(outermost));
  }
  capturedCode.set(catalog, { stacks: catalog.capturedStacks.size, keys });
  return keys;
}

/** Whether a frame's line also runs while a graph is captured, where a wait for outside work would break the capture. */
export function runsInCapture(catalog: Catalog, frame: Frame): boolean {
  const keys = capturedKeys(catalog);
  return keys.has(functionKey(frame)) || keys.has(lineKey(frame)) || !!statementAt(catalog, frame)?.inCapture;
}

export interface Placement {
  /** Null if all of the call's lines run in a capture. */
  frame: Frame | null;
  /** Whether the call's stream is the current one there. */
  onItsStream: boolean;
}

/** Moves a wait from `frame` out to the file that switched streams, and out of any capture. */
export function placeWait(catalog: Catalog, stack: StackId, frame: Frame, mayMove: boolean): Placement {
  const frames = editableFrames(catalog, stack);
  const switched = streamSwitchOf(catalog, stack);
  const moves = mayMove && switched !== undefined && switched.file !== frame.file;
  const wanted = moves ? switched : frame;
  const outwards = frames.includes(wanted) ? frames.slice(frames.indexOf(wanted)) : [wanted];
  const placed = outwards.find((each) => !runsInCapture(catalog, each)) ?? null;
  const onItsStream = placed !== null && (!switched || frames.indexOf(placed) <= frames.indexOf(switched));
  return { frame: placed, onItsStream };
}
