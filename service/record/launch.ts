// What the wheel's `memlane` says of how it was started: collector/agent/wheel/memlane_app/__init__.py.
const { MEMLANE_PYTHON, MEMLANE_NOHUP, MEMLANE_DESCRIPTORS } = process.env;
// They hold for this process alone.
delete process.env.MEMLANE_DESCRIPTORS;

export const launch = {
  /** The interpreter that it is installed for. */
  python: MEMLANE_PYTHON || 'python3',
  /** Open files beyond the standard three, such as an MPI launcher's socket. Node would not hand them on. */
  descriptors: MEMLANE_DESCRIPTORS?.match(/\d+/g)?.map(Number) ?? [],
};

/** Node undoes `nohup` as it starts. This restores it, in place of any handler. */
export function honourNohup(): void {
  if (MEMLANE_NOHUP) process.removeAllListeners('SIGHUP').on('SIGHUP', () => {});
}
