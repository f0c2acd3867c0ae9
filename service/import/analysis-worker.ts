// Reads and analyses one agent log, and hands the records to the thread that stores them.
import { parentPort, workerData } from 'node:worker_threads';
import { Analyser } from '../../analysis/analyser.ts';
import type { OpenProcess, ProcessInfo } from '../../analysis/events.ts';
import type { AnalysisResult } from '../../analysis/records.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { NothingRecorded } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import { replayStart } from '../analyse/replay-start.ts';
import { type Batch, BatchWriter } from './record-batches.ts';

export interface AnalysisJob {
  path: string;
  scratch: string;
  findingsOnly: boolean;
  /** One shared number: the batches that are sent and not stored yet. */
  backlog: Int32Array;
}

export type AnalysisMessage =
  | { bytesRead: number }
  | { process: ProcessInfo }
  | { batch: Batch }
  | { result: AnalysisResult }
  | { nothingRecorded: string };

/** Bounds the memory where storing is the slower of the two. */
const MOST_WAITING_BATCHES = 32;

const { path, scratch, findingsOnly, backlog } = workerData as AnalysisJob;
const post = (message: AnalysisMessage, transfer?: ArrayBuffer[]) => parentPort!.postMessage(message, transfer);

function send(batch: Batch): void {
  while (Atomics.wait(backlog, 0, MOST_WAITING_BATCHES) === 'ok');
  Atomics.add(backlog, 0, 1);
  post({ batch }, [batch.numbers.buffer]);
}

const batches = new BatchWriter(send, { ignoresAccesses: findingsOnly });

let analyser!: Analyser;
const open: OpenProcess = (process) => {
  post({ process });
  analyser = new Analyser(process, batches);
  return (event) => analyser.push(event);
};

// Any other failure is left unhandled, which ends the thread and hands its error on.
try {
  const file = await InputFile.open(path);
  await agentLogFormat.read(file.input({ scratch, onProgress: (bytesRead) => post({ bytesRead }) }), open);
  if (analyser.needsReplays())
    await replayStart(analyser, (again) => agentLogFormat.read(file.input({ scratch }), again));
  const result = analyser.finish();
  batches.flush();
  post({ result });
} catch (error) {
  if (!(error instanceof NothingRecorded)) throw error;
  post({ nothingRecorded: error.message });
}
