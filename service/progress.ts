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
