// How each kind of blindness is told. docs/unseen.md has a section for each.
import type { Unseen, UnseenKind } from '../records.ts';

type Words = Pick<Unseen, 'subject' | 'message' | 'remedy'>;

export const RECORD_DEEP = 'Record with `--deep` to see it.';

export const UNSEEN_WORDS: Record<UnseenKind, Words> = {
  'missing-rank': {
    subject: 'missing ranks',
    message: 'A rank of the job is missing.',
    remedy: 'A missing rank is often the one that died. Add its file, or name the ranks to check with `--rank`.',
  },
  'damaged-file': {
    subject: 'damaged files',
    message: 'A file of the job could not be read.',
    remedy: 'Copy the file again, or name the ranks to check with `--rank`.',
  },
  'unknown-world-size': {
    subject: 'whether higher ranks are missing',
    message: 'The logs do not say how many ranks the job had.',
    remedy: 'Record again with `WORLD_SIZE` set, or name the ranks that you expect, as in `--rank 0-7`.',
  },
  'racecheck-only': {
    subject: 'races between streams',
    message: 'racecheck sees races in shared memory, within a kernel, and none between streams.',
    remedy: 'Run `memlane record` without `--racecheck` for those.',
  },
  'no-accesses': {
    subject: 'races, since the trace shows no accesses',
    message: 'This trace does not show which work accessed its memory.',
    remedy: 'Record the program with `memlane record`.',
  },
  'sanitizer-only': {
    subject: 'reuse inside pools, and races between streams',
    message: "This is compute-sanitizer's output, which holds only what that tool reported.",
    remedy: 'Record the program with `memlane record`.',
  },
  'never-started': {
    subject: 'all work, since recording never started',
    message: 'Recording was paused whenever the program queued work, so none was checked.',
    remedy: 'Start recording sooner: shorten `--start-after`, call `memlane.start()`, or leave out `--paused`.',
  },
  'cut-short': {
    subject: 'the end of the run',
    message: 'The trace ends before the run did.',
    remedy: 'Record again, and let the program finish.',
  },
  forgotten: {
    subject: 'the start of the run',
    message: 'The flight recorder dropped the start of the run.',
    remedy: 'Raise `--keep-last`, or record a shorter run without it.',
  },
  'unknown-extents': {
    subject: 'blocks that unordered streams share',
    message:
      'Two streams use one block in no fixed order, and the recording cannot tell whether one writes bytes that the other uses.',
    remedy: 'If they can meet in the same bytes, make the later stream wait for the earlier.',
  },
  'shared-graph-pool': {
    subject: 'outputs of graphs that share a pool',
    message:
      "A graph's output is used after another graph of the same pool was replayed, whose temporaries lie in the same bytes.",
    remedy:
      'Copy the output before replaying the other graph, replay in the order of capture, or give each graph its own pool.',
  },
  'shared-with-process': {
    subject: 'memory shared with another process',
    message: "Memory is shared with another process, and the two processes' accesses were not compared.",
    remedy: 'Check the logs of all the processes together. Or synchronise the stream before the other process goes on.',
  },
  'freed-in-struct': {
    subject: 'structs that name a freed block',
    message: 'A kernel was handed a struct or descriptor that holds the address of a freed block, and may follow it.',
    remedy: 'If the kernel uses that address, keep the block alive until the launch.',
  },
  'freed-in-table': {
    subject: 'tables that name a freed block',
    message: 'A kernel was handed a table that holds the address of a freed block, and may follow that entry.',
    remedy: 'If the kernel uses that entry, keep the block alive until the launch, or upload the table again.',
  },
  'end-pointer': {
    subject: 'pointers that may only mark an end',
    message:
      "A kernel's pointer is both the end of its previous argument and the start of another block. If it means that block, these lines conflict.",
    remedy:
      'If the pointer is an end, nothing is wrong; a length in its place would show that. Otherwise order the two lines.',
  },
  'unwritten-bytes': {
    subject: 'reads of bytes that nothing was seen to write',
    message: 'A block is read in bytes that no recorded work wrote since it was allocated.',
    remedy: 'If those values matter, fill the block first, as `torch.zeros` does.',
  },
  'pageable-graph-copy': {
    subject: 'pageable memory that graphs copy',
    message:
      'A graph copies from or to ordinary host memory at every launch, and the recording cannot tell whether that still exists.',
    remedy:
      'Keep the host buffer alive for as long as the graph. Allocate it with `cudaMallocHost`, and that is checked.',
  },
  'pinned-in-flight': {
    subject: 'host access to pinned memory',
    message:
      'The host ran on while the GPU could still use a pinned buffer. Its own reads and writes of that buffer are not all seen.',
    remedy: "Wait for the copy's stream or event before the host reads or refills the buffer.",
  },
  'opaque-pool': {
    subject: 'reuse inside an opaque pool',
    message: 'A pool hands out memory without showing its blocks.',
    remedy: 'Record with an allocator that shows its blocks: docs/frameworks.md names the setting for each framework.',
  },
  'dependent-launch': {
    subject: 'overlap by programmatic dependent launch',
    message: 'A kernel may start before its predecessor ends. It was taken to wait before it uses its data.',
    remedy: "Call `cudaGridDependencySynchronize()` before the first use of the predecessor's data.",
  },
  'pointer-table': {
    subject: 'memory reached through tables',
    message:
      'A kernel was handed a small table from the host. If that holds addresses or page numbers, what they lead to was not checked.',
    remedy: 'Keep every block that the table names alive, and ordered, until the kernel has run.',
  },
  'unannotated-pool': {
    subject: 'reuse inside hand-carved allocations',
    message: 'Kernels use one allocation at many offsets, as they would a pool that does not describe its blocks.',
    remedy: "If it is a pool, annotate its blocks with NVTX's memory API: see docs/frameworks.md.",
  },
  paused: {
    subject: 'work queued during a pause',
    message: 'Work queued while recording was paused was not checked.',
    remedy: 'Record the part of the run in which the fault appears.',
  },
  'graph-contents': {
    subject: 'parts of some graphs',
    message: 'Some work inside a graph was not seen.',
    remedy: 'Record from before the graph is built, or once without graphs.',
  },
  'outside-signal': {
    subject: 'order that rests on outside signals',
    message: 'Work waited for a signal that the recording does not show, and was taken to follow all that came before.',
    remedy: 'Check by hand that the signal is given only after the work that it stands for.',
  },
  'unread-call': {
    subject: 'calls whose memory is unknown',
    message: 'The memory that some calls access is unknown.',
    remedy: 'Check those calls by hand: docs/unseen.md lists them.',
  },
  'kernel-footprints': {
    subject: 'what unwatched kernels access beyond their arguments',
    message:
      'These kernels were not watched. Their accesses come from their arguments, so an overrun or a pointer held in device memory is not seen.',
    remedy: 'Hand-written kernels are the likeliest to stray, and are listed first.',
  },
  'set-aside': {
    subject: 'pointers set aside as unused',
    message: "Words among kernels' parameters looked like pointers, and were set aside as unused.",
    remedy: 'If one of these kernels does follow a pointer inside a struct, pass it as a parameter of its own.',
  },
};
