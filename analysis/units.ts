const BYTE_UNITS = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

/** "512 B", "16 MiB", "5.86 GiB". */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.abs(bytes) || 1) / 10), BYTE_UNITS.length);
  if (power <= 0) return `${Math.round(bytes)} B`;
  const scaled = bytes / 1024 ** power;
  const digits = Math.abs(scaled) >= 1000 ? 4 : 3;
  return `${Number(scaled.toPrecision(digits))} ${BYTE_UNITS[power - 1]}`;
}

export function formatAddress(address: bigint): string {
  return `0x${address.toString(16)}`;
}
