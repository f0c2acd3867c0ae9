/** Every way in which a pointer is left unjudged, with the reason. Each use is counted in the ledger. */
export const HEURISTICS = {
  'unused-slot': "The kernel's calling convention marks that slot of its parameters as unused.",
  'outside-operator': 'A PyTorch operator accesses only its own tensors, and the word points at none of them.',
  'host-word-in-operator':
    "PyTorch's operators reach host memory by copies, so a stray word that points there is stale.",
  'generator-state': 'PyTorch fills its random-number state as a capture begins, while the device is idle.',
  remapped: 'The address was released, and the driver has since mapped something else there.',
  'no-block': 'The pointer leads into no block that the recording knows, live or freed.',
  'stale-word': 'A word in a parameter struct that points into freed memory is usually left from an earlier launch.',
  'library-word': "A library kernel's struct keeps words from earlier launches, so one proves no sharing of a block.",
  'operator-streams':
    'A library such as cuDNN spreads one operator over streams of its own, each in its part of a block.',
  'computation-streams':
    'XLA spreads one computation over several streams, each in its part of a block of temporaries.',
  'unpinned-host': "Host memory that is no longer pinned may be anyone's, and may be copied like any other.",
  'library-spare': 'Libraries pass pointers beyond their workspace, which their kernels never follow.',
  'end-of-freed': 'The pointer may mark the end of another argument, where a freed block happens to start.',
  'lasting-table': 'A table that outlasts one launch may name many blocks, of which each launch follows a few.',
  'graph-memory-in-table': "A graph's temporaries are freed as it is captured, and stay usable by its replays.",
  'not-followed': 'The kernel was watched, and was not seen to follow this pointer.',
  'inside-sparse-run':
    'A footprint too scattered to list is known by its bounds, and may skip the blocks between them.',
  'library-over-read': "NVIDIA's kernels read ahead of their arrays, and discard what they find there.",
  'gap-in-span': "A copy or memset that spans several blocks also covers the pool's free bytes between them.",
} as const;

export type Heuristic = keyof typeof HEURISTICS;
