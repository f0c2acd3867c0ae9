// Small files in each producer's layout. They are written by hand, and are not recordings.
import path from 'node:path';
import Database from 'better-sqlite3';
import protobufjs from 'protobufjs';
import { temporaryFolder } from '../support/traces.ts';

export const RMM_LOG = `Thread,Time,Action,Pointer,Size,Stream
7,23:59:59.900000,allocate,0xfffffffffffff000,1000,0x0
7,23:59:59.950000,allocate,0x7f0000000000,3000,0x55aa
7,00:00:00.100000,free,0xfffffffffffff000,1000,0x55aa
7,00:00:00.200000,allocate failure,(nil),9000000,0
7,00:00:00.300000,allocate,0x7f0000100000,500,(nil)
`;

export const ROCPROF_TRACE = `"Kind","Operation","Agent_Id","Allocation_Size","Address","Correlation_Id","Start_Timestamp","End_Timestamp"
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE","",0,"0x00007f0000000000",4,900000000000400,900000000000410
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 2",4096,"0x00007f0000000000",1,900000000000100,900000000000110
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 0",512,"0x00007e0000000000",2,900000000000200,900000000000210
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_VMEM_ALLOCATE","Agent 2",2048,"0x0000000001000010",3,900000000000300,900000000000310
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_VMEM_ALLOCATE","Agent 2",2048,"0x0000000001000020",5,900000000000500,900000000000510
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_VMEM_FREE","",0,"0x0000000001000010",6,900000000000600,900000000000610
`;

export const ROCPROF_AGENTS = `"Node_Id","Logical_Node_Id","Agent_Type","Name","Product_Name"
0,0,"CPU","EPYC","EPYC"
1,1,"GPU","gfx942","MI300X"
2,2,"GPU","gfx942","MI300X"
`;

export const MXNET_CSV = `"Attribute Name","Requested Size","Device","Actual Size","Reuse?"
"dense0:weight","5000","0","8192","0"
"dense0:weight","5000","0","8192","1"
"resource:temp_space","100","1","4096","0"
"nvml_amend","1048576","0","1048576","0"
`;

/** The temporary of 2,048 bytes becomes a gradient. */
export const TIMELINE_JSON = `[[-1, 1, 4096, 0], [1700000000000001000, 2, 1024, 4], [1700000000000002000, 2, 2048, 3], \
[1700000000000003000, 3, -2048, 3], [1700000000000003000, 3, 2048, 5], [1700000000000004000, 2, 512, 1], \
[1700000000000005000, 4, -1024, 4]]`;

const counter = (device: string, ts: number, value: number) => {
  const name = `Memory: ${device}`;
  return {
    name,
    cat: 'Device Storage',
    ph: 'C',
    ts: 1_600_000_000_000_000 + ts,
    args: { [name]: value },
    pid: 9,
    tid: 1,
  };
};

export const MXNET_JSON = JSON.stringify({
  traceEvents: [
    { ph: 'M', args: { name: 'cpu/0' }, pid: 0, name: 'process_name' },
    counter('gpu/1', 10, 100),
    counter('gpu/1', 30, 300),
    counter('gpu/1', 20, 400),
    counter('cpu/0', 15, 64),
    counter('cpu pinned/', 16, 32),
  ],
  displayTimeUnit: 'ms',
});

export const bfcLog = (lines: string[]) =>
  lines.map((line) => `2024-01-01 00:00:00.000000: I bfc_allocator.cc:1] ${line}\nstep 3, loss 0.1\n`).join('');

export const BFC_LINES = [
  'Allocator (GPU_1_bfc) ran out of memory trying to allocate 4.0KiB (rounded to 4096)requested by op MatMul',
  'BFCAllocator dump for GPU_1_bfc',
  'Bin (256): \tTotal Chunks: 1, Chunks in use: 1.',
  'Next region of size 1024',
  'InUse at 7f0000000000 of size 256 by op Fill action_count 1 step 0 next 1',
  'Free  at 7f0000000100 of size 768 next 18446744073709551615',
  'Next region of size 2048',
  'InUse at 7f0000000400 of size 2048 next 18446744073709551615',
  'Total bytes in pool: 3072 memory_limit_: 3072 available bytes: 0',
  'Stats: \nLimit:      3072\nInUse:      2304\nMaxInUse:   2304',
];

const span = (cat: string, name: string, ts: number, dur: number) => ({ ph: 'X', cat, name, pid: 5, tid: 6, ts, dur });
const memory = (ts: number, Addr: string, Bytes: number, total: number) => {
  const args = { Addr, Bytes, 'Total Allocated': total, 'Total Reserved': 8192, 'Device Type': 1, 'Device Id': 2 };
  return { ph: 'i', name: '[memory]', pid: 5, tid: 6, ts, args };
};

export const KINETO_JSON = JSON.stringify({
  schemaVersion: 1,
  distributedInfo: { rank: 3 },
  baseTimeNanoseconds: '#1700000000000000001',
  traceEvents: [
    span('user_annotation', 'ProfilerStep#1', 10, 90),
    span('cpu_op', 'aten::empty', 21, 2),
    span('cpu_op', 'aten::mm', 20, 10),
    span('python_function', 'train.py(7): step', 15, 50),
    memory(40, '#-512', -512, 2048),
    memory(22, '#18446744073709551104', 512, 2560),
    memory(70, '#4096', -1024, 1024),
    { ...memory(80, '#0', 1 << 20, 1024), name: '[OutOfMemory]' },
  ],
}).replace(/"#(-?\d+)"/g, '$1');

type Fields = [number, number | string | Fields][];

function protobuf(fields: Fields): Buffer {
  const writer = protobufjs.Writer.create();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.uint32(number << 3).int64(value);
    else writer.uint32((number << 3) | 2).bytes(typeof value === 'string' ? Buffer.from(value) : protobuf(value));
  }
  return Buffer.from(writer.finish());
}

/** A message whose fields are given by number; one given `null` is left out. */
const message = (...values: (Fields[number][1] | null)[]): Fields =>
  values.flatMap((value, index) => (value === null ? [] : [[index + 1, value] as Fields[number]]));
const repeated = (tag: number, values: Fields[number][1][]): Fields => values.map((value) => [tag, value]);

export function pprof(buffers = 2): Buffer {
  const sample = (count: number, bytes: number, ...labels: Fields[]): Fields => [
    ...repeated(1, [1]),
    ...repeated(2, [count, bytes]),
    ...repeated(3, labels),
  ];
  return protobuf([
    ...repeated(1, [message(1, 2), message(3, 4)]),
    ...repeated(2, [sample(buffers, 2048, message(5, 6), message(8, 9)), sample(1, -1, message(5, 7))]),
    [4, message(1, null, null, message(1, 12))],
    [5, message(1, 10, 10, 11)],
    ...repeated(6, ',allocations,count,space,bytes,kind,buffer,executable,device,cuda:1,init,model.py'.split(',')),
  ]);
}

export function xplane(): Buffer {
  const names = (tag: number, list: string[]) =>
    repeated(
      tag,
      list.map((name, i) => message(i + 1, message(i + 1, name))),
    );
  const int = (id: number, value: number) => message(id, null, null, value);
  const call = (event: number, offsetPs: number, level: number): Fields => [
    ...message(event, offsetPs),
    ...repeated(4, [
      message(1, null, null, null, 'GPU_3_bfc'),
      int(2, -1024),
      int(3, 1000),
      int(4, 1024),
      int(5, level),
    ]),
  ];
  const line = (id: number, startNs: number, events: Fields[]): Fields => [
    ...message(id, null, startNs),
    ...repeated(4, events),
  ];
  const spans = [message(3, 0, 9000), message(4, 0, 9000, int(6, 7))];
  const plane: Fields = [
    [2, '/host:CPU'],
    ...repeated(3, [line(2, 105, [call(2, 0, 0)]), line(1, 100, [call(1, 2000, 1024), ...spans])]),
    ...names(4, ['MemoryAllocation', 'MemoryDeallocation', '$train.py:9 step', 'train']),
    ...names(5, ['allocator_name', 'addr', 'requested_bytes', 'allocation_bytes', 'bytes_allocated', 'step_num']),
  ];
  return protobuf([[1, plane]]);
}

export const NSIGHT_SQL = `
  CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
  INSERT INTO StringIds VALUES (1, 'cudaMalloc_v3020'), (2, 'cudaMallocAsync_v11020'), (3, 'load'), (4, './app'), (5, 'main');
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (globalTid INTEGER, correlationId INTEGER, nameId INTEGER, callchainId INTEGER);
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ((41 << 24) + 1, 1, 1, 8), ((42 << 24) + 1, 1, 2, NULL);
  CREATE TABLE CUDA_CALLCHAINS (id INTEGER, symbol INTEGER, module INTEGER, stackDepth INTEGER);
  INSERT INTO CUDA_CALLCHAINS VALUES (8, 5, 4, 1), (8, 3, 4, 0);
  CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, eventType INTEGER, text TEXT, globalTid INTEGER);
  INSERT INTO NVTX_EVENTS VALUES (5, 25, 59, 'set-up', (41 << 24) + 1), (6, NULL, 34, 'a mark', (41 << 24) + 1);
  CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start INTEGER, globalPid INTEGER, deviceId INTEGER, address INTEGER,
    bytes INTEGER, memKind INTEGER, memoryOperationType INTEGER, correlationId INTEGER);
  INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES
    (30, 41 << 24, 1, -4096, 1000, 2, 1, 2), (10, 41 << 24, 1, -4096, 1000, 2, 0, 1), (20, 41 << 24, 0, 8192, 64, 1, 0, 3),
    (40, 41 << 24, 1, 65536, 700, 4, 0, 4), (15, 42 << 24, 0, 65536, 256, 2, 0, 1);`;

export function sqliteFile(sql: string): string {
  const file = path.join(temporaryFolder(), 'report');
  new Database(file).exec(`PRAGMA page_size = 1024; BEGIN; ${sql}; COMMIT`).close();
  return file;
}

export const PYTORCH_LOG = `Traceback (most recent call last):
  File "/job/fit.py", line 30, in <module>
    main()
  File "/job/fit.py", line 12, in main
    out = net(x)
  File "/env/site-packages/torch/nn/modules/linear.py", line 125, in forward
    return F.linear(input, self.weight, self.bias)
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1024.00 MiB. GPU 1 has a total capacity of 40.00 GiB of which 512.00 MiB is free. Process 77 has 30.00 GiB memory in use. Including non-PyTorch memory, this process has 9.50 GiB memory in use. Of the allocated memory 8.75 GiB is allocated by PyTorch, and 256.00 MiB is reserved by PyTorch but unallocated. If reserved but unallocated memory is large try setting PYTORCH_ALLOC_CONF=expandable_segments:True to avoid fragmentation.
`;

export const XLA_PLAN = `XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1048500 bytes.
BufferAssignment stats:
                 total allocation:    9.00MiB
Peak buffers:
\tBuffer 1:
\t\tSize: 6.00MiB
\t\tOperator: op_name="jit(f)/jit(main)/concatenate[dimension=0]" source_file="/job/net.py" source_line=7
\t\tXLA Label: fusion
\t\tShape: f32[1536,1024]
\t\t==========================

\tBuffer 2:
\t\tSize: 384.0KiB
\t\tEntry Parameter Subshape: f32[96,1024]
\t\t==========================
`;

/** As `_memory_viz` writes it. */
export function memoryPlot(snapshot: Buffer): string {
  const base64 = Buffer.concat([snapshot, Buffer.alloc(3 - (snapshot.length % 3))]).toString('base64');
  return `<!DOCTYPE html>\n<script type="module">\nconst local_files = [{"name": "snapshot.pickle", "base64": "${base64}"}]\n</script>\n`;
}
