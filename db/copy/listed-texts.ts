// Every text that a stripped copy may hold, by what it is. Text in any other column or JSON field is removed.

export type TextKind =
  /** One of Memlane's own words, or a number. A host that happens to be named "device" must not alter it. */
  | 'word'
  /** Names and sentences, which may mention places and quote code. */
  | 'prose'
  | 'source-file'
  /** Tools name their output after the host and the job. */
  | 'trace-file'
  | 'title'
  | 'host-or-command'
  /** A line that Memlane wrote with the user's names. */
  | 'code'
  | 'source'
  /** It spells out a finding's files and code, but only its equality to others matters. */
  | 'identity'
  /** Its texts go by `JSON_FIELDS`. */
  | 'json'
  /** Packed numbers. */
  | 'blob';

const byName = (lists: Partial<Record<TextKind, string>>) =>
  new Map(Object.entries(lists).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as TextKind])));

export const COLUMNS = byName({
  word: `_process.format _process.origin_unix_ns _note.kind _stream.flavor _stream.handle _pool.allocator _frame.language
    _finding.kind _finding.severity _finding.address _unseen.kind _set_aside.heuristic _block.high_address
    _block_class.registration _segment.address _segment.registration _call.kind _track.content
    _confirmation.outcome _job.dump`,
  prose: `_process.name _process.format_name _note.text _settings.conf _device.name _stream.name _pool.name
    _frame.function _frame.class_name _finding.message _finding.fix _unseen.subject _unseen.message _unseen.remedy _set_aside.reason
    _block_class.label _call.name _call.operator _range.name _version.name _version.version _confirmation.detail
    _unread.damage _activity.name`,
  'source-file': '_frame.file _source.file',
  'trace-file': '_process.file _unread.file',
  identity: '_uuid.uuid',
  title: '_trace.title',
  'host-or-command': '_process.host _process.command',
  json: `_trace.omitted _trace.chosen_ranks _process.sees _device.peaks _source.lines _finding.edit _finding.earlier _finding.later
    _finding.cause _block.touches _late_touches.touches _operation.accesses _oom.stated`,
  blob: '_lane.extents _tile.data',
});

/** Of the JSON columns, and of the insights that a report stores. A list's items go by the list's name. */
export const JSON_FIELDS = byName({
  word: 'address cause checkedBy foundBy holderKind kind known language limit names outOfMemory place severity status',
  prose: `advice assignment callees caveats change className conf function kernel label lines marker message module moment name
    notReplayed notes lastUse omitted operation outcome process role shape statement verdict warnings`,
  'source-file': 'file',
  title: 'title',
  code: 'code',
  source: 'holder remedy source variable',
  identity: 'identity otherIdentities',
});
