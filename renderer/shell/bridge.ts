import type { Bridge } from '../../electron/bridge.ts';

export type * from '../../electron/bridge.ts';

export const bridge = (window as unknown as { memlane: Bridge }).memlane;
