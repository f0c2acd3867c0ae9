// Small rocpd databases, written from AMD's published schemas 3 and 4. They are not captures.
type Value = string | number | null;
type Fields = Record<string, Value>;

export const [CPU, GPU_0, GPU_1] = [0, 2, 3];
const EPOCH = 9_000_000_000_000_000_000n;

const literal = (value: Value | bigint) => (typeof value === 'string' ? `'${value}'` : String(value ?? 'NULL'));

/** One process's capture. Times are small numbers, and each call takes ten of them. */
export class Capture {
  private readonly tables = new Map<string, Record<string, Value | bigint>[]>();
  private readonly schema: 3 | 4;
  private readonly pid: number;

  constructor(schema: 3 | 4, pid = 41, environment: Fields = {}) {
    this.schema = schema;
    this.pid = pid;
    this.insert('info_node', { hostname: 'node1' });
    this.insert('info_process', { id: pid, nid: 1, pid, command: './train', environment: JSON.stringify(environment) });
    this.insert('info_agent', { id: CPU, type: 'CPU', type_index: 0, product_name: 'A CPU' });
    this.insert('info_agent', { id: GPU_0, type: 'GPU', type_index: 0, product_name: 'First GPU' });
    this.insert('info_agent', { id: GPU_1, type: 'GPU', type_index: 1, product_name: 'Second GPU' });
  }

  /** An API call. Its correlation id is its time. */
  call(at: number, name: string, args: Fields = {}, { tid = 1, extdata = '{}', lasts = 9 } = {}): this {
    const event_id = this.insert('event', { stack_id: at, extdata });
    for (const [arg, value] of Object.entries(args)) this.insert('arg', { event_id, name: arg, value: String(value) });
    return this.span('region', [at, at + lasts], { tid }, { name_id: this.string(name), event_id });
  }

  allocate(at: number, agent_id: number, address: number, size: number, level = 'REAL', tid = 1): this {
    return this.span('memory_allocate', [at, at + 1], { tid, agent_id }, { type: 'ALLOC', level, address, size });
  }

  free(at: number, address: number, level = 'REAL'): this {
    return this.span('memory_allocate', [at, at + 1], { tid: 1 }, { type: 'FREE', level, address, size: 0 });
  }

  dispatch(at: number, calledAt: number, agent_id: number, stream_id: number, display_name: string): this {
    const kernel_id = this.insert('info_kernel_symbol', { display_name });
    const event_id = this.insert('event', { stack_id: calledAt, extdata: '{}' });
    return this.span('kernel_dispatch', [at, at + 1], { agent_id, stream_id }, { kernel_id, event_id });
  }

  upload(at: number, calledAt: number, stream_id: number, where: Fields): this {
    const event_id = this.insert('event', { stack_id: calledAt, extdata: '{}' });
    const fields = { name_id: this.string('MEMORY_COPY_HOST_TO_DEVICE'), src_agent_id: CPU, event_id, ...where };
    return this.span('memory_copy', [at, at + 1], { stream_id }, fields);
  }

  get sql(): string {
    const statements = [...this.tables].flatMap(([table, rows]) => {
      const name = `\`rocpd_${table}_0000_${this.pid}\``;
      const columns = [...new Set(rows.flatMap(Object.keys))];
      const values = rows.map((row) => `(${columns.map((column) => literal(row[column] ?? null)).join()})`);
      return [
        `CREATE TABLE ${name} (${columns.map((column) => `"${column}"`).join()})`,
        `INSERT INTO ${name} VALUES ${values.join()}`,
      ];
    });
    return statements.join(';\n');
  }

  private span(table: string, times: number[], where: Fields, fields: Fields): this {
    const [start, end] = times.map((time) => EPOCH + BigInt(time)) as [bigint, bigint];
    const place = { pid: this.pid, ...where };
    if (this.schema === 3) this.insert(table, { start, end, ...place, ...fields });
    else {
      const [start_id, end_id] = [this.insert('timestamp', { value: start }), this.insert('timestamp', { value: end })];
      this.insert(table, { start_id, end_id, track_id: this.insert('track', place), ...fields });
    }
    return this;
  }

  private string(string: string): number {
    return this.insert('string', { string });
  }

  private insert(table: string, row: Record<string, Value | bigint>): number {
    const rows = this.tables.get(table) ?? [];
    this.tables.set(table, rows);
    return rows.push({ id: rows.length + 1, ...row });
  }
}

/** Its first call also allocates for the runtime itself. */
export const training = (schema: 3 | 4, pid?: number, environment?: Fields): Capture =>
  new Capture(schema, pid, environment)
    .call(5, 'roctxThreadRangeA', {}, { extdata: '{"message": "step"}', lasts: 100 })
    .call(10, 'hipMalloc', { ptr: '0x7ffc0010', size: 4000 })
    .allocate(11, CPU, 0x1000, 8192)
    .allocate(14, GPU_1, 0x100000, 4000)
    .call(20, 'hipHostMalloc', { ptr: '0x7ffc0010', size: 2000 })
    .allocate(22, CPU, 0x200000, 2000)
    .call(30, 'hipHostRegister', { hostPtr: '0x300000', sizeBytes: 512 })
    .call(40, 'hipMemcpyAsync')
    .upload(70, 40, 7, { src_address: 0x200000, dst_address: 0x100000, dst_agent_id: GPU_1, size: 2000 })
    .call(50, 'hipLaunchKernel')
    .dispatch(60, 50, GPU_1, 0, 'scale(float*)')
    .call(80, 'hipFree', { ptr: '0x100000' })
    .free(82, 0x100000);
