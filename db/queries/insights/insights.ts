// The questions that start with "why". Like `TraceSource`, every value survives structured cloning and JSON.
import type { DevicePredictions, JobPredictions, Peaks } from '../../../analysis/allocator/predictions.ts';
import type { DeviceAnswers, PinnedExplanation } from '../../../analysis/explain/answers.ts';
import type { Diff, Moment, Profile } from '../../../analysis/explain/profile.ts';
import type { DeviceRef, DrawnWindow, TimeWindow } from '../trace-source.ts';

export type * from '../../../analysis/allocator/predictions.ts';
export type * from '../../../analysis/explain/answers.ts';
export type * from '../../../analysis/explain/profile.ts';

/** As every command's JSON names a device. */
export interface NamedDevice {
  /** The process's name, which is unique in the trace. */
  process: string;
  processId: number;
  device: number;
  name: string | null;
  totalBytes: number | null;
}

export type DeviceExplanation = NamedDevice & DeviceAnswers;

export type ProcessPinned = Pick<NamedDevice, 'process' | 'processId'> & PinnedExplanation;

export interface Explanation {
  /** GPUs only. */
  devices: DeviceExplanation[];
  /** For each process that pins host memory. */
  pinned: ProcessPinned[];
}

export interface ExplainRequest {
  /** Installed packages whose lines may be blamed. */
  own?: string[];
}

export interface WhatIfRequest {
  /** As in `PYTORCH_CUDA_ALLOC_CONF`; it replaces the recorded settings. Left out, the usual choices are ranked. */
  conf?: string;
  /** A per-process limit such as "24GiB", or "none". Left out, the recorded run's limit holds. */
  limit?: string;
}

/** The peaks are those predicted for the first choice, or null where the model does not apply. */
export interface DeviceWhatIf extends NamedDevice, Record<keyof Peaks, number | null> {
  replay: DevicePredictions | null;
  /** Why `replay` is null. */
  notReplayed: string | null;
}

export interface WhatIf {
  devices: DeviceWhatIf[];
  /** One answer for all the GPUs that were replayed; null unless they are several. */
  together: JobPredictions | null;
}

/** Without `process` and `device`, it is about the fullest GPU. */
export interface ProfileRequest extends Partial<DeviceRef> {
  at: Moment;
}

export type Stacking = 'site' | 'role';

/** What a device's largest call sites, or its roles, held at the fullest moment from each of `times` to the next. */
export interface StackedUsage {
  times: number[];
  /** From the bottom up. `rank` is 0 for the one that ever held the most. Smaller sites have no band. */
  bands: { name: string; rank: number; bytes: number[] }[];
}

/** A bad request is rejected with a message fit to show. */
export interface Insights {
  explain(request?: ExplainRequest): Promise<Explanation>;
  whatIf(request: WhatIfRequest): Promise<WhatIf>;
  profile(request: ProfileRequest): Promise<Profile>;
  /** A process's training steps, as `explain` counts them. */
  steps(process: number): Promise<TimeWindow[]>;
  stackedUsage(request: DeviceRef & DrawnWindow & { by: Stacking }): Promise<StackedUsage>;
  /** The profiles may come from any two traces. */
  diff(request: { before: Profile; after: Profile }): Promise<Diff>;
}
