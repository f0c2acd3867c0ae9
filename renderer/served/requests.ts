// All that a browser tab asks of `memlane serve`. Every value survives JSON.
import type { Profile } from '../../db/queries/insights/insights.ts';
import type { Query } from '../../db/queries/remote/answer.ts';
import type { SourceExcerpt } from '../../db/queries/trace-source.ts';
import type { Reply, StripOptions } from '../../service/sessions/messages.ts';

export interface ServedState {
  /** `revision` rises while a recording grows. Null until a followed run has a log. */
  trace: { id: number; revision: number; title: string } | null;
  /** The logs that are being followed. */
  following: string | null;
  problem: string | null;
  /** The traces that the server offers to compare with. */
  comparisons: string[];
}

export interface SourceText extends SourceExcerpt {
  /** Set where `lines` are only those that the trace itself holds, which may be none. */
  whyNotWhole: string | null;
}

/** No request names a path to write or a command to run. */
export interface ServedRequests {
  query(trace: number, query: Query): string;
  readSource(location: { file: string; line: number | null }): SourceText;
  exportReport(options: StripOptions): { html: string; omitted: string[] };
  /** The peak of one of `comparisons`. */
  profileOffered(index: number): Profile;
  startUpload(): void;
  /** Adds a piece to one of the upload's files. */
  upload(name: string, base64: string): void;
  /** The peak of the uploaded trace, which is then removed. */
  profileUploaded(): Profile;
  stopFollowing(): void;
}

export type ServerMessage = { state: ServedState } | ({ id: number } & Reply);
