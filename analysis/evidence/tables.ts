// Tables of addresses that the host uploaded, and what their entries are worth to a kernel that is handed one.
import { type Address, HOST, type StackId, type Work } from '../events.ts';
import { type Call, writes } from '../hazards/placed-access.ts';
import type { RuleContext } from '../hazards/rule.ts';
import type { Tenant } from '../memory/address-space.ts';
import type { Range } from '../memory/range-map.ts';
import { isHandWritten } from './kernel-origin.ts';
import type { AdmittedAccess, Target } from './weight.ts';

const MOST_TABLES_IN_A_BLOCK = 16;

/** The addresses of a table that lead into one block. */
interface Entry {
  address: Address;
  tenant: Tenant;
  /** The host put it in the table although its block was already freed. */
  bornStale: boolean;
}

interface Table extends Range {
  entries: Entry[];
  /** Whether a kernel has had it. The first to is the one that it was uploaded for. */
  handed: boolean;
}

const isFreed = ({ tenant }: Entry): boolean => tenant.block.freeTime !== null;

function targetOf({ address, tenant }: Entry, evidence: AdmittedAccess['evidence']): Target {
  const extent = { address, size: null, dense: false };
  return { tenant, pointer: { ...extent, mode: 'unknown', evidence, remark: 'table', indirect: true } };
}

type Parts = Pick<RuleContext, 'catalog' | 'lifetimes' | 'shadow' | 'ledger' | 'host'>;

export class Tables {
  readonly #parts: Parts;
  readonly #byBlock = new WeakMap<Tenant, Table[]>();
  /** Each line's last table, less the entries that were born stale. */
  readonly #lastUploads = new Map<StackId, (Address | null)[]>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Told of all work. Returns its targets, and those that it may reach through a table. */
  follow(work: Work, call: Call, targets: Target[]): Target[] {
    if (this.#lastUploads.size === 0 && work.table === undefined) return targets;
    const reached: Target[][] = [];
    for (const target of targets) {
      const tables = this.#byBlock.get(target.tenant);
      if (tables === undefined || target.tenant.block.freeTime !== null) continue;
      const { address } = target.pointer;
      const table = tables.find(({ start, end }) => start <= address && address < end);
      if (writes(target.pointer)) this.#overwrite(target, tables);
      else if (table && call.kind === 'kernel' && isHandWritten(call)) reached.push(this.#reach(table, address, call));
    }
    if (work.table) this.#upload(work.table, call, targets);
    return reached.length === 0 ? targets : targets.concat(...reached);
  }

  #overwrite({ tenant, pointer: { address, size } }: Target, tables: Table[]): void {
    const outside = ({ start, end }: Range) => size !== null && (end <= address || start >= address + BigInt(size));
    this.#byBlock.set(tenant, tables.filter(outside));
  }

  #upload(addresses: readonly Address[], call: Call, targets: Target[]): void {
    const destination = targets.find(({ pointer }) => writes(pointer));
    if (!destination?.pointer.size || targets.some((target) => this.#isStillBeingFilled(target))) return;
    const { tenant, pointer } = destination;
    const entries = this.#entriesOf(addresses, call);
    const table = { start: pointer.address, end: pointer.address + BigInt(pointer.size!), entries, handed: false };
    this.#byBlock.set(tenant, [table, ...(this.#byBlock.get(tenant) ?? [])].slice(0, MOST_TABLES_IN_A_BLOCK));
    const stale = new Set(entries.filter(({ bornStale }) => bornStale).map(({ address }) => address));
    this.#lastUploads.set(
      call.stack,
      addresses.map((address) => (stale.has(address) ? null : address)),
    );
  }

  /** The agent read the source at the call, which is too early if the GPU has yet to write it. */
  #isStillBeingFilled({ tenant }: Target): boolean {
    const { shadow, host } = this.#parts;
    if (tenant.block.device !== HOST || tenant.block.freeTime !== null) return false;
    const { history } = shadow.occupancy(tenant);
    return history.conflicting({ from: 0, to: tenant.block.size, mode: 'read' }, host).length > 0;
  }

  #entriesOf(addresses: readonly Address[], call: Call): Entry[] {
    const { catalog, lifetimes, shadow, ledger } = this.#parts;
    const previous = this.#lastUploads.get(call.stack);
    const tenants = addresses.map((address) => lifetimes.tenantAt(address) ?? shadow.lastTenantAt(address));
    const named = new Set(tenants);
    const entries = new Map<Tenant, Entry>();
    for (const [index, address] of addresses.entries()) {
      const tenant = tenants[index];
      const isStale = tenant !== undefined && tenant.block.freeTime !== null;
      const before = isStale ? lifetimes.tenantAt(address - 1n) : undefined;
      if (tenant === undefined) ledger.setAside('no-block', call);
      else if (isStale && tenant.block.device === HOST && tenant.block.pool === null) {
        ledger.setAside('unpinned-host', call);
      } else if (before?.end === address && before.block.freeTime === null && named.has(before)) {
        ledger.setAside('end-of-freed', call);
      } else if (catalog.pool(tenant.block.pool)?.graphPrivate || tenant.block.registration === 'graph-private') {
        ledger.setAside('graph-memory-in-table', call);
      } else if (!entries.get(tenant)?.bornStale) {
        // A staging array that is uploaded whole repeats, beyond its count, what it held the time before.
        entries.set(tenant, { address, tenant, bornStale: isStale && previous?.[index] !== address });
      }
    }
    return [...entries.values()];
  }

  #reach(table: Table, from: Address, call: Call): Target[] {
    const { ledger } = this.#parts;
    const isForThisLaunch = !table.handed && from === table.start;
    table.handed = true;
    for (const entry of table.entries) if (isFreed(entry)) this.#rebind(entry, isForThisLaunch);
    const freed = table.entries.filter(isFreed);
    const namesNothingLive = freed.length === table.entries.length;
    const followed = new Set(isForThisLaunch ? freed.filter(({ bornStale }) => bornStale || namesNothingLive) : []);
    // A footprint shows what is followed. All that it lacks is the former owner of bytes that have a new one.
    if (call.watched)
      return [...followed].filter((entry) => this.#successor(entry)).map((e) => targetOf(e, 'parameter'));

    for (const entry of freed) {
      if (!followed.has(entry)) ledger.ask('freed-in-table', entry.tenant.block.freeStack, call).deepSettles = true;
    }
    const liveCount = table.entries.length - freed.length;
    if (!isForThisLaunch) {
      if (liveCount > 0) ledger.setAside('lasting-table', call, liveCount);
      return [];
    }
    return table.entries.flatMap((entry) => {
      if (followed.has(entry)) return [targetOf(entry, 'parameter')];
      return isFreed(entry) ? [] : [targetOf(entry, 'struct-word')];
    });
  }

  /** A lasting table is kept on purpose while its blocks come back where they were, as is one of remapped memory. */
  #rebind(entry: Entry, isForThisLaunch: boolean): void {
    const { block, start, end } = entry.tenant;
    const successor = this.#successor(entry);
    const isRemapped = block.pool === null && block.registration === 'virtual';
    const cameBack = !isForThisLaunch && successor?.start === start && successor.end === end;
    if (successor && (isRemapped || cameBack)) entry.tenant = successor;
  }

  #successor({ address }: Entry): Tenant | undefined {
    const present = this.#parts.lifetimes.tenantAt(address);
    return present?.block.freeTime === null ? present : undefined;
  }
}
