/** In bytes of input. */
export interface Progress {
  done: number;
  total: number;
}

/** For work that may take a while. */
export interface WorkOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Runs work while a front end shows its progress. */
export type WithProgress = <T>(work: (options: WorkOptions) => Promise<T>) => Promise<T>;
