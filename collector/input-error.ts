/** A fault in the user's file. Its message is the one line that they see. */
export class InputError extends Error {
  constructor(path: string, cause: string, offset?: number) {
    super(`${path}: ${cause}${offset === undefined ? '' : ` (at byte ${offset})`}`);
    this.name = 'InputError';
  }
}

/** A fault that is found where the file's name is not at hand. `readTraceFile` adds it. */
export class ContentFault extends Error {}

/** A sound file of a known format, from a run that did not record memory. */
export class NothingRecorded extends InputError {}
