import type { Bridge } from './requests.ts';

export type * from './requests.ts';

export const bridge = (window as unknown as { memlane: Bridge }).memlane;
