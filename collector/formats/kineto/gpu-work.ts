// Kernels, copies and memsets as the GPUs ran them. They name no process, but the calls that queued them do.
import { clipName } from '../../tables/stack-table.ts';
import type { LoggedActivity } from '../memory-log.ts';
import { asJson, type Json } from '../syntax/chrome-trace.ts';
import { asSize, isDevice } from '../syntax/numbers.ts';

const WORK = /^(?:kernel|(?:gpu_)?mem(?:cpy|set))$/i;
const CALL = /^(?:cuda_runtime|cuda_driver|runtime)$/i;

export class GpuWork<Process> {
  private readonly work: { ran: LoggedActivity; correlation: unknown }[] = [];
  private readonly calls = new Map<unknown, { process: Process; time: number }>();
  private readonly names = new Map<string, string>();

  /** False if the span is neither work nor a call that may have queued some. */
  addSpan(event: Json, name: string, start: number, time: number, process: () => Process): boolean {
    const category = typeof event.cat === 'string' ? event.cat : '';
    const { device, stream, correlation } = asJson(event.args);
    if (CALL.test(category)) {
      if (typeof correlation === 'number') this.calls.set(correlation, { process: process(), time: start });
      return true;
    }
    if (!WORK.test(category) || !isDevice(device)) return false;
    if (!this.names.has(name)) this.names.set(name, clipName(name));
    const ran = { name: this.names.get(name)!, start, time, device, queue: asSize(stream) ?? 0, queuedAt: null };
    this.work.push({ ran, correlation });
    return true;
  }

  /** Work whose call came before the profile began goes to the only process, if there is only one. */
  of(process: Process, isOnly: boolean): LoggedActivity[] {
    return this.work.flatMap(({ ran, correlation }) => {
      const call = this.calls.get(correlation);
      return isOnly || call?.process === process ? { ...ran, queuedAt: call?.time ?? null } : [];
    });
  }
}
