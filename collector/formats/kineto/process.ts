// Gathers one process's events from a PyTorch profiler trace.
import { type Frame, HOST, NO_STACK } from '../../../analysis/events.ts';
import { clipName, StackTable } from '../../tables/stack-table.ts';
import { type Activity, EnclosingSpans } from '../enclosing-spans.ts';
import { AllocatorTable, type LoggedActivity, type LoggedRange, type MemoryCall } from '../memory-log.ts';
import { asJson, type Json } from '../syntax/chrome-trace.ts';
import { asAddress, asSize, isDevice } from '../syntax/numbers.ts';

const CPU = 0;
/** Before annotations had a category, only their names told them from operators. */
const OLD_ANNOTATION = /^(?:ProfilerStep|Optimizer\.\w+|enumerate\(DataLoader\))#/;

export class KinetoProcess {
  readonly calls: MemoryCall[] = [];
  readonly ranges: LoggedRange[] = [];
  readonly operators: LoggedActivity[] = [];
  readonly stacks = new StackTable();
  private readonly threads = new Map<string, EnclosingSpans>();
  private readonly activities = new Map<string, Activity>();
  private readonly allocators = new AllocatorTable();

  /** False if the event lacks what every version has written. */
  addMemoryEvent(event: Json, time: number): boolean {
    const args = asJson(event.args);
    const bytes = args.Bytes;
    const onHost = args['Device Type'] === CPU;
    const id = args['Device Id'] === -1 ? 0 : args['Device Id'];
    if (typeof bytes !== 'number' || !Number.isSafeInteger(bytes) || !(onHost || isDevice(id))) return false;
    const failed = event.name === '[OutOfMemory]';
    const call: MemoryCall = {
      does: failed ? 'oom' : bytes > 0 ? 'alloc' : bytes < 0 ? 'free' : 'level',
      time,
      by: this.allocators.get(
        onHost
          ? { device: HOST, allocator: 'other', name: 'PyTorch CPU allocator', registration: 'pageable' }
          : { device: id as number, allocator: 'pytorch', name: 'PyTorch caching allocator', registration: 'device' },
      ),
      address: failed ? null : asAddress(args.Addr),
      size: Math.abs(bytes),
      requestedSize: null,
      level: asSize(args['Total Allocated']),
      reserved: onHost ? null : asSize(args['Total Reserved']),
      stack: NO_STACK,
      label: undefined,
    };
    this.calls.push(call);
    this.thread(event.tid).calls.push(call);
    return true;
  }

  addSpan(event: Json, name: string, start: number, end: number): void {
    const category = typeof event.cat === 'string' ? event.cat.toLowerCase() : '';
    const isOperator = category === 'cpu_op' || category === 'operator';
    const thread = typeof event.tid === 'object' ? null : asSize(Number(event.tid));
    if (category === 'user_annotation' || (isOperator && OLD_ANNOTATION.test(name))) {
      this.ranges.push({ name: clipName(name), start, end, thread });
    } else if (isOperator || category === 'python_function') {
      const activity = this.activity(clipName(name), isOperator, asJson(event.args)['Call stack']);
      this.thread(event.tid).addSpan(start, end, activity);
      if (activity.label === undefined) return;
      this.operators.push({ name: activity.label, start, time: end, device: HOST, queue: thread ?? 0, queuedAt: null });
    }
  }

  assignStacks(): void {
    for (const thread of this.threads.values()) thread.assignStacks(this.stacks);
    this.threads.clear();
  }

  private activity(name: string, isOperator: boolean, callStack: unknown): Activity {
    const callers = typeof callStack === 'string' ? callStack : '';
    const key = callers === '' ? name : `${name};${callers}`;
    let activity = this.activities.get(key);
    if (!activity) {
      activity = {
        frame: this.stacks.frameId(isOperator ? operatorFrame(name) : pythonFrame(name)),
        label: isOperator ? name.replace('autograd::engine::evaluate_function: ', '') : undefined,
        callers: callers === '' ? undefined : this.stacks.stackId(callers.split(';').filter(Boolean).map(pythonFrame)),
      };
      this.activities.set(key, activity);
    }
    return activity;
  }

  /** Old traces give one thread's id now as a number, now as a string. */
  private thread(tid: unknown): EnclosingSpans {
    const key = typeof tid === 'object' ? '' : String(tid);
    let thread = this.threads.get(key);
    if (!thread) this.threads.set(key, (thread = new EnclosingSpans()));
    return thread;
  }
}

function operatorFrame(name: string): Frame {
  return { file: '', line: null, function: name, language: 'operator' };
}

/** From `file.py(12): name`. Built-ins and modules have no place in a file, and stand as operators. */
function pythonFrame(text: string): Frame {
  const place = /\((\d+)\): /.exec(text);
  if (!place) return operatorFrame(text.replace(/ at 0x[\da-fA-F]+>$/, '>'));
  const name = text.slice(place.index + place[0].length);
  return { file: text.slice(0, place.index), line: Number(place[1]), function: name, language: 'python' };
}
