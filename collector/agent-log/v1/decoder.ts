import { DamagedRecord } from '../fields.ts';
import { LogDecoder } from '../log-decoder.ts';
import { PROCESS_TAG, READERS } from './records.ts';

/** Format 1 is one run of records, each of which has to be known. */
export class Format1Decoder extends LogDecoder {
  private undecoded: Buffer = Buffer.alloc(0);

  get wanted(): number {
    return this.offset + this.undecoded.length;
  }

  push(piece: Buffer): void {
    const rest = this.decodeRecords(this.undecoded.length ? Buffer.concat([this.undecoded, piece]) : piece);
    this.stalled = rest[0] === 0;
    this.undecoded = this.stalled ? Buffer.alloc(0) : rest;
  }

  /** Each record is decoded as it arrives, so nothing is held back. */
  flush(): void {}

  protected decode(tag: number): void {
    const { fields, contents } = this;
    if (!contents) {
      if (tag !== PROCESS_TAG) throw new DamagedRecord('it does not begin with its process');
      const { startsPaused } = this.header;
      this.begin({ logName: fields.text(), host: fields.text(), command: fields.text(), startsPaused });
      return;
    }
    const read = READERS[tag];
    if (!read) throw new DamagedRecord(`unknown record type ${tag}`);
    const event = read(fields, contents.ids);
    if (!fields.atEnd) throw new DamagedRecord('a record is longer than its fields');
    if (event) contents.process.emit(event);
  }
}
