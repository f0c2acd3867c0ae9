/** What the source says of the statement that a frame is running. */
export interface Statement {
  firstLine: number;
  lastLine: number;
  /** A function's header or decorator, beside which no statement can go. */
  isDefinition: boolean;
  /** The stream that it runs on: its name, null if it has none that can be quoted, undefined if none is chosen here. */
  stream: string | null | undefined;
  /** The first line of the innermost block around it that switches streams. */
  streamBlockLine?: number;
  /** Whether it lies where its function is capturing a graph. */
  inCapture?: boolean;
  /** The last part of each name that it calls, outermost first. */
  calls?: string[];
  /** The one name that it assigns to. */
  assigned: string | undefined;
  /** Whether what it assigns is a list, a tuple or a dictionary. */
  makesContainer: boolean;
  deleted: string[];
  /** The values that it reads, by the names that they have just before it. */
  used: string[];
}
