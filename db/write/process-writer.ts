import { HOST, type ProcessInfo } from '../../analysis/events.ts';
import type {
  AnalysisPreview,
  AnalysisResult,
  AnalysisSink,
  Block,
  Declaration,
  Finding,
  FindingSide,
  Levels,
  Operation,
  Segment,
} from '../../analysis/records.ts';
import type { JournalEntry, JournalSink } from '../../analysis/run/journal.ts';
import { maskSecrets } from '../../analysis/secrets.ts';
import { formatAddress } from '../../analysis/units.ts';
import { globalId, idRange } from '../ids.ts';
import { JournalRows } from '../journals.ts';
import { LEVEL_NAMES, SAMPLE } from '../tiles/layout.ts';
import { BlockWriter } from './block-writer.ts';
import { Declarations } from './declarations.ts';
import { Lanes } from './lanes.ts';
import { saveLedger, UNFINISHED } from './ledger-writer.ts';
import { OperationWriter } from './operation-writer.ts';
import { Positions } from './positions.ts';
import type { ProcessScope } from './scope.ts';
import type { Tables } from './tables.ts';
import type { TrackWriter } from './track-writer.ts';
import { SpanTracks, Tracks } from './tracks.ts';

const NO_PEAKS = Object.fromEntries(LEVEL_NAMES.map((level) => [level, null]));

/** Stores what the analysis of one process yields. */
export class ProcessWriter implements AnalysisSink, JournalSink {
  private readonly info: ProcessInfo & { formatName: string };
  private readonly scope: ProcessScope;
  private readonly lanes: Lanes;
  private readonly blocks: BlockWriter;
  private readonly operations: OperationWriter;
  private readonly journalRows: JournalRows;
  private readonly segmentTracks = new Map<number, SpanTracks>();
  private readonly levelTracks = new Map<number, TrackWriter>();
  private previewed: Pick<AnalysisPreview, 'liveBlocks' | 'liveSegments'> = { liveBlocks: [], liveSegments: [] };
  private now = 0;
  private lastKernelTime: number | null = null;
  private kernelsSinceOom = 0;

  constructor(tables: Tables, process: number, info: ProcessInfo & { formatName: string }, findingsOnly: boolean) {
    const declared = new Declarations(tables, process);
    this.info = info;
    this.scope = {
      process,
      tables,
      declared,
      tracks: new Tracks(tables, process),
      positions: new Positions(),
      findingsOnly,
    };
    this.lanes = new Lanes(this.scope);
    this.blocks = new BlockWriter(this.scope, this.lanes);
    this.operations = new OperationWriter(this.scope, this.lanes);
    this.journalRows = new JournalRows(this.scope);
  }

  get ignoresAccesses(): boolean {
    return this.scope.findingsOnly;
  }

  declare(event: Declaration): void {
    if (event.type === 'oom') this.kernelsSinceOom = 0;
    if (event.type === 'activity' && this.scope.findingsOnly) return;
    this.scope.declared.add(event, this.now);
  }

  block(block: Block): void {
    this.blocks.add(block);
  }

  operation(operation: Operation): void {
    this.operations.add(operation);
    if (operation.kind === 'kernel' || operation.kind === 'graph-launch') {
      this.lastKernelTime = operation.time;
      this.kernelsSinceOom++;
    }
    if (this.scope.findingsOnly) return;
    for (const access of operation.accesses) this.blocks.accessed(access.block, operation.id);
  }

  journal(entry: JournalEntry): void {
    this.journalRows.add(entry);
  }

  segment(segment: Segment): void {
    const { tables, process, declared, tracks, positions } = this.scope;
    const { id, device, address, size, addTime, removeTime } = segment;
    tables
      .get('_segment')
      .add(
        globalId(process, id),
        device,
        formatAddress(address),
        size,
        declared.pool(segment.pool),
        declared.stream(segment.stream),
        segment.registration,
        Number(segment.preexisting),
        Number(segment.continued),
        addTime,
        declared.stack(segment.addStack),
        removeTime,
        declared.stack(segment.removeStack),
      );
    if (this.scope.findingsOnly) return;
    let spans = this.segmentTracks.get(device);
    if (!spans) this.segmentTracks.set(device, (spans = new SpanTracks(tracks, 'segments', device)));
    spans.add(id, 0, positions.of(address), size, addTime, removeTime ?? Infinity, removeTime ?? Infinity);
  }

  levels(device: number, time: number, levels: Readonly<Levels>): void {
    this.now = time;
    // A verdict tells the peak of pinned memory, and the growth between dumps.
    if (this.scope.findingsOnly && device !== HOST && this.info.dump === undefined) return;
    let track = this.levelTracks.get(device);
    if (!track) this.levelTracks.set(device, (track = this.scope.tracks.create('levels', device)));
    const at = track.append();
    const { data } = track.leaf;
    data[at + SAMPLE.time] = time;
    // In the order of LEVEL_NAMES.
    data[at + SAMPLE.levels] = levels.requested;
    data[at + SAMPLE.levels + 1] = levels.allocated;
    data[at + SAMPLE.levels + 2] = levels.pendingFree;
    data[at + SAMPLE.levels + 3] = levels.reserved;
    data[at + SAMPLE.levels + 4] = levels.outOfPool;
  }

  /** Withdraws what the last preview said of the blocks and segments that were live then. A pool may since have claimed one. */
  clearPreview(): void {
    const { tables, process } = this.scope;
    tables.flush();
    tables.db.prepare('DELETE FROM _note WHERE id = ?').run(globalId(process, 0));
    for (const [table, end, records] of [
      ['_block', 'reusable_time', this.previewed.liveBlocks],
      ['_segment', 'remove_time', this.previewed.liveSegments],
    ] as const) {
      tables.db
        .prepare(`DELETE FROM ${table} WHERE id IN (SELECT value FROM json_each(?)) AND ${end} IS NULL`)
        .run(JSON.stringify(records.map(({ id }) => globalId(process, id))));
    }
    this.lanes.clearLive();
    for (const spans of this.segmentTracks.values()) spans.clearEndless();
  }

  savePreview(preview: AnalysisPreview): void {
    this.previewed = preview;
    this.scope.tables.get('_note').add(globalId(this.scope.process, 0), 'cut-short', UNFINISHED.message);
    this.lanes.beginPreview();
    for (const block of preview.liveBlocks) this.blocks.addLive(block);
    for (const segment of preview.liveSegments) this.segment(segment);
    this.save({ ...preview, unseen: [...preview.unseen, UNFINISHED] });
    this.lanes.endPreview();
  }

  save(result: AnalysisResult): void {
    const { tables, process, tracks } = this.scope;
    for (const table of ['_device', '_finding', '_late_touches']) {
      tables.db.prepare(`DELETE FROM ${table} WHERE id BETWEEN ? AND ?`).run(...idRange(process));
    }
    const { format, formatName, file, pid, rank, host, command, originUnixNs, sees, deep, startsMidRun } = this.info;
    const source = [
      format,
      formatName,
      file,
      pid,
      rank,
      host,
      command && maskSecrets(command),
      originUnixNs?.toString() ?? null,
      JSON.stringify({ ...sees, deep }),
    ];
    tables.get('_process').add(process, file, ...source, Number(startsMidRun), 0, result.endTime);
    const { worldSize, exit } = this.scope.declared;
    const ending = [exit?.status ?? null, exit?.time ?? null, this.lastKernelTime, this.kernelsSinceOom];
    tables.get('_job').add(globalId(process, 0), worldSize, this.info.dump ?? null, ...ending);
    this.saveDevices(result);
    result.findings.forEach((finding, index) => this.saveFinding(index + 1, finding));
    saveLedger(this.scope, result);
    this.blocks.saveLateAccesses();
    this.lanes.save();
    tracks.save();
  }

  private saveDevices({ devices }: AnalysisResult): void {
    const { tables, process, declared } = this.scope;
    const inUse = new Set([...devices, ...this.lanes.inUse()].map(({ device }) => device));
    [...inUse]
      .sort((a, b) => a - b)
      .forEach((device, index) => {
        const { name = null, totalBytes = null } = declared.devices.get(device) ?? {};
        const { allocations = 0, pooled = false, peaks = NO_PEAKS } = devices.find((d) => d.device === device) ?? {};
        const totals = [allocations, Number(pooled), JSON.stringify(peaks)];
        tables.get('_device').add(globalId(process, index + 1), device, name, totalBytes, ...totals);
      });
  }

  private saveFinding(id: number, finding: Finding): void {
    const { tables, process, declared } = this.scope;
    const side = (of: FindingSide) =>
      JSON.stringify({
        ...of,
        stream: declared.stream(of.stream),
        stack: declared.stack(of.stack),
        forwardStack: declared.stack(of.forwardStack),
      });
    const { kind, severity, count, message, fix, edit, device, address, size } = finding;
    const bytes = [device, address === null ? null : formatAddress(address), size];
    const advice = [message, fix, edit && JSON.stringify(edit)];
    const cause = finding.cause ? JSON.stringify(finding.cause) : null;
    const sides = [side(finding.earlier), side(finding.later)];
    tables.get('_finding').add(globalId(process, id), kind, severity, count, ...advice, ...bytes, ...sides, cause);
  }
}
