import type { DeviceRef, OomView } from '../queries/trace-source.ts';

const OOMS_PER_DEVICE = 8;

/** The failures at which a copy keeps a device's blocks and, to match, its segments. */
export function keptOoms(ooms: OomView[], { process, device }: DeviceRef): OomView[] {
  return ooms.filter((oom) => oom.process === process && oom.device === device).slice(-OOMS_PER_DEVICE);
}
