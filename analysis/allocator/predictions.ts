// What `whatif` says about one device. All of it survives JSON.

export interface MemoryLimit {
  bytes: number;
  /** `process` is `set_per_process_memory_fraction`, which garbage collection needs; `card` is the driver's refusal. */
  kind: 'process' | 'card';
  /** For a limit worked out from the trace, the range that it is known to lie in. */
  inferred: { from: number; to: number } | null;
}

export interface Peaks {
  allocations: number;
  peakRequestedBytes: number;
  peakAllocatedBytes: number;
  peakReservedBytes: number;
}

/** The highest level in each of the equal runs of allocations that `ReplayAxis` describes. */
export type Curve = number[];

export interface ReplayAxis {
  allocationsPerPoint: number;
  times: number[];
}

export interface Prediction extends Peaks {
  conf: string;
  limit: MemoryLimit | null;
  /** A request that the recorded run got and this one would not. The replay ends there. */
  outOfMemory: { time: number; requestBytes: number; stackId: number; allocation: number } | null;
  /** How many of the recorded run's failed requests would now succeed. */
  oomsAvoided: number;
  /** Requests that had to give cached memory back first, which stalls the device. */
  stalls: number;
  /** Those of them that emptied the whole cache, as in PyTorch's `num_alloc_retries`. */
  retries: number;
  /** Segments or page runs obtained from the driver. */
  driverAllocations: number;
  finalReservedBytes: number;
  reservedCurve: Curve;
}

export interface Choice extends Prediction {
  name: string;
  /** It has the recorded run's settings and limit. */
  recorded: boolean;
  /** The reserved peak against the recorded one, as "-40%"; empty for a replay that ended early. */
  change: string;
  /** How it fares under its limit, in words; empty without one. */
  outcome: string;
  /** Its settings as a line for a shell; null for the defaults, and where the verdict is against them. */
  assignment: string | null;
}

/** How well the model reproduces the recorded run under the recorded settings. */
export interface Fidelity {
  /** Both peaks equal the recorded ones to the byte. */
  exact: boolean;
  recordedPeakAllocatedBytes: number;
  recordedPeakReservedBytes: number;
  replayedPeakAllocatedBytes: number;
  replayedPeakReservedBytes: number;
  /** The share of blocks that the model put at their recorded address. */
  samePlacement: number;
  statement: string;
}

export interface DevicePredictions {
  fidelity: Fidelity;
  /** The replay under the recorded settings and limit. */
  baseline: Choice;
  /** The settings asked for, or the usual choices from best to worst. */
  choices: Choice[];
  recordedOoms: number;
  /** For a history that starts mid-run: the reserved peak of the recorded settings, from the start that others get. */
  tidyReservedBytes: number | null;
  axis: ReplayAxis;
  allocatedCurve: Curve;
  /** What the first choice would change, and what to do. */
  verdict: string;
  caveats: string[];
}

/** Its peaks are the highest of any GPU. */
export interface JobChoice extends Choice {
  worst: { process: string; device: number };
}

export interface JobPredictions {
  gpus: number;
  /** The model reproduces both peaks of every GPU. */
  exact: boolean;
  /** How well the model reproduces the recorded runs. */
  statement: string;
  baseline: JobChoice;
  /** From best to worst. */
  choices: JobChoice[];
  recordedOoms: number;
  verdict: string;
  caveats: string[];
}
