import type { Address } from '../../analysis/events.ts';

// Not a round number, which a segment would be likelier to straddle.
const FIRST_HIGH = 2 ** 52 + 7 * 2 ** 42 + 0x5_4321_0000;
const REACH = 2n ** 44n;
const ZONE = 2 ** 46;
const MAX_ZONES = 62;

/**
 * Gives each address a place on a line that doubles hold exactly, keeping the distances between neighbours.
 * An address up to about 2^52 is its own position. Higher ones get a zone around the first that was seen nearby;
 * should those run out, the rest are rounded, which only their drawing shows. Blocks without an address
 * are stacked below zero.
 */
export class Positions {
  private readonly zoneCentres: Address[] = [];
  private stacked = -FIRST_HIGH;

  static isHigh(position: number): boolean {
    return position >= FIRST_HIGH;
  }

  of(address: Address): number {
    const rounded = Number(address);
    if (rounded < FIRST_HIGH) return rounded;
    let zone = this.zoneCentres.findIndex((centre) => address > centre - REACH && address < centre + REACH);
    if (zone < 0) {
      if (this.zoneCentres.length === MAX_ZONES) return FIRST_HIGH + rounded;
      zone = this.zoneCentres.push(address) - 1;
    }
    return FIRST_HIGH + (zone + 0.5) * ZONE + Number(address - this.zoneCentres[zone]!);
  }

  withoutAddress(size: number): number {
    const position = this.stacked;
    this.stacked = Math.min(position + size, -1);
    return position;
  }
}
