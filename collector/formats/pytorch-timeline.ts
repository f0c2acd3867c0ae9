// What torch.profiler's export_memory_timeline writes to a name that ends in .raw.json.gz.
import { type Address, type Emit, NO_STACK, type OpenProcess, TENSOR_CATEGORIES } from '../../analysis/events.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { Format, Input } from '../format.ts';
import { InputError } from '../input-error.ts';
import { processInfo } from './process-info.ts';
import { asTime, asUnixNs, isSize } from './syntax/numbers.ts';

const [PREEXISTING, CREATE, NEW_VERSION, DESTROY] = [1, 2, 3, 4];
/** Time, action, bytes and category. */
const ENTRY = String.raw`\[\s*(-?\d{1,19})\s*,\s*([1-4])\s*,\s*(-?\d{1,16})\s*,\s*(\d{1,3})\s*\]`;
const START = new RegExp(String.raw`^\s*\[\s*${ENTRY}`);
const MAX_ENTRY_LENGTH = 1024;
/** Older versions count microseconds since 1970, which stay below this. */
const NANOSECONDS_FROM = 10n ** 17n;
const POOL = 1;

export const pytorchTimelineFormat: Format = {
  id: 'pytorch-timeline',
  name: 'PyTorch memory timeline',
  recognises({ head }) {
    const [, time, action] = START.exec(head.toString('utf8', 0, MAX_ENTRY_LENGTH).trimStart()) ?? [];
    return time !== undefined && (Number(action) === PREEXISTING ? time === '-1' : time.length > 12);
  },
  fileNames: /\.raw\.json$/,
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const timeline = new Timeline(input, open);
  const next = new RegExp(String.raw`\s*[[,]\s*${ENTRY}`, 'y');
  const decoder = new TextDecoder();
  let [text, offset] = ['', 0];
  for await (const chunk of input.chunks()) {
    text += decoder.decode(chunk, { stream: true });
    let at = 0;
    for (let entry; (entry = next.exec(text)); at = next.lastIndex) {
      const [, time, action, bytes, category] = entry;
      if (!timeline.add(BigInt(time!), Number(action), Number(bytes), Number(category))) {
        throw new InputError(input.path, "an entry's size does not suit its action", offset + at);
      }
    }
    [text, offset] = [text.slice(at), offset + at];
    if (text.length > MAX_ENTRY_LENGTH) break;
  }
  const ending = text.trim();
  if (text.length > MAX_ENTRY_LENGTH || (ending !== ']' && ending.includes(']'))) {
    throw new InputError(input.path, 'the timeline is damaged: expected [time, action, bytes, category]', offset);
  }
  timeline.finish(ending === ']' ? null : offset);
}

/** The file has no addresses. So a free ends the newest block of its size and category, at an address made up here. */
class Timeline {
  private readonly input: Input;
  private readonly open: OpenProcess;
  private target: Emit | undefined;
  private originNs = 0n;
  private readonly preexisting: [size: number, category: number][] = [];
  private readonly live = new Map<string, Address[]>();
  private readonly vacant = new Map<number, Address[]>();
  private top: Address = 0n;
  /** A tensor's new version is two entries: the old category's loss, then the new one's gain. */
  private oldCategory: number | null = null;
  private unmatchedBytes = 0;

  constructor(input: Input, open: OpenProcess) {
    this.input = input;
    this.open = open;
  }

  /** False if the entry contradicts itself. */
  add(stamp: bigint, action: number, bytes: number, category: number): boolean {
    const size = Math.abs(bytes);
    if (!isSize(size) || (action === DESTROY ? bytes > 0 : action !== NEW_VERSION && bytes < 0)) return false;
    if (size === 0) return true;
    if (action === PREEXISTING && !this.target) return this.preexisting.push([size, category]) > 0;
    const ns = stamp < NANOSECONDS_FROM ? stamp * 1000n : stamp;
    const emit = this.begin(ns);
    const time = asTime(Number(ns - this.originNs));
    if (action === PREEXISTING || action === CREATE) this.alloc(time, size, category, action === PREEXISTING);
    else if (action === DESTROY) this.free(time, size, category);
    else if (bytes < 0) this.oldCategory = category;
    else if (this.oldCategory !== null && this.oldCategory !== category && this.free(time, size, this.oldCategory)) {
      // The same memory in another category is a new block, but no new allocation.
      this.alloc(time, size, category, false);
      emit({
        type: 'totals',
        time,
        device: 0,
        requested: null,
        allocated: null,
        reserved: null,
        anonymousAllocations: -1,
      });
    }
    return true;
  }

  finish(cutAt: number | null): void {
    const emit = this.begin(0n);
    const notice = (text: string) => emit({ type: 'note', kind: 'notice', text });
    notice('The timeline does not name its device, which is shown as GPU 0. Frees are matched by size and category.');
    if (this.unmatchedBytes > 0)
      notice(`Frees of ${formatBytes(this.unmatchedBytes)} match no block, and are left out.`);
    if (cutAt !== null) emit({ type: 'note', kind: 'cut-short', text: `The timeline is cut short at byte ${cutAt}.` });
  }

  private begin(originNs: bigint): Emit {
    if (this.target) return this.target;
    this.originNs = originNs;
    const sees = { clock: true, lifetimes: true, allocatedSizes: true };
    this.target = this.open(
      processInfo(this.input, pytorchTimelineFormat.id, { originUnixNs: asUnixNs(originNs), sees }),
    );
    this.target({ type: 'pool', id: POOL, allocator: 'other', name: 'PyTorch tensors', graphPrivate: false });
    for (const [size, category] of this.preexisting.splice(0)) this.alloc(0, size, category, true);
    return this.target;
  }

  private alloc(time: number, size: number, category: number, preexisting: boolean): void {
    const address = this.vacant.get(size)?.pop() ?? (this.top += BigInt(size)) - BigInt(size);
    listAt(this.live, `${size} ${category}`).push(address);
    const place = { address, device: 0, pool: POOL, stream: null, registration: 'device' } as const;
    const label = TENSOR_CATEGORIES[category] ?? 'no category';
    this.target!({ type: 'alloc', time, size, requestedSize: null, ...place, stack: NO_STACK, label, preexisting });
  }

  private free(time: number, size: number, category: number): boolean {
    // PyTorch frees a tensor under its last version's category, which may not be the one that it last gave.
    const address = [category, ...TENSOR_CATEGORIES.keys(), TENSOR_CATEGORIES.length]
      .map((each) => this.live.get(`${size} ${each}`))
      .find((blocks) => blocks?.length)
      ?.pop();
    if (address === undefined) {
      this.unmatchedBytes += size;
      return false;
    }
    listAt(this.vacant, size).push(address);
    this.target!({ type: 'free', time, address, device: 0, reusable: true, stack: NO_STACK });
    return true;
  }
}

function listAt<Key>(lists: Map<Key, Address[]>, key: Key): Address[] {
  if (!lists.has(key)) lists.set(key, []);
  return lists.get(key)!;
}
