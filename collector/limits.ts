// What a file may ask of us. Each is far above real use, and is stated in docs/formats.md.
const MiB = 1024 ** 2;

export const LIMITS = {
  /** Containers inside containers, in a pickle, JSON or XML. */
  nesting: 100,
  /** One string, line, CSV record or JSON event. */
  textBytes: 16 * MiB,
  /** Names and labels are cut to this many characters. */
  nameLength: 8192,
  /** Only runs of one pattern pack so well. */
  packingRatio: 500,
  /** The ratio applies from this many unpacked bytes. */
  packingGraceBytes: 32 * MiB,
  /** Distinct strings and containers in a pickle, besides its history entries and stacks. */
  pickleObjects: 4_000_000,
  /** Values waiting to join their container. PyTorch's C++ writer leaves a whole history waiting. */
  pickleStack: 2 ** 25,
  /** Values in the memo, where Python puts three or four for each history entry. */
  pickleMemo: 2 ** 28,
  /** A protobuf is decoded in memory; its writers stop at the same size. */
  protobufBytes: 2048 * MiB,
  /** Live buffers in a JAX profile, where one number can stand for any amount of them. */
  pprofBuffers: 2_000_000,
  /** Rows of one table in a rocpd database, which are held in memory. */
  rocpdRows: 16_000_000,
  /** Columns in a table. */
  columns: 1024,
  /** Processes in one log or table. */
  processes: 4096,
  /** The highest device number. */
  device: 4095,
} as const;
