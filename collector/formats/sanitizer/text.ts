// compute-sanitizer's text, as it appears among the program's own output.
import type { Frame, OpenProcess } from '../../../analysis/events.ts';
import type { Format, Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { readByWriter } from '../syntax/lines.ts';
import { asAddress } from '../syntax/numbers.ts';
import { BAD_ACCESS_TITLE, groupedSize } from './bad-access.ts';
import { hostFrame, levelOf, Reports, type DeviceAccess } from './reports.ts';

const PREFIXED = /(?<!=)={9}(?: (.*)|$)/;
const SUMMARY = /^(?:ERROR|RACECHECK) SUMMARY/;
const NOT_A_REPORT = /^(?:COMPUTE-SANITIZER|CUDA-MEMCHECK|LEAK SUMMARY)/;
const ACCESS = /\b(Read|Write) (?:access|Thread \([^)]*\)(?: \([^)]*\))?) at (.*)/;
const EXPLANATION = /^(?:Access|Address|and is|Uninitialized|Invalid range) /;
const BACKTRACE = /^Saved host backtrace/;

export const sanitizerTextFormat: Format = {
  id: 'sanitizer-text',
  name: 'compute-sanitizer text',
  recognises: () => false,
  marker:
    /={9} (?:COMPUTE-SANITIZER|CUDA-MEMCHECK|(?:ERROR|RACECHECK) SUMMARY|\w+: Race reported|(?:Invalid|Uninitialized) __\w{1,20}__ )/,
  read,
};

/** One process's output. A record is a line at the margin and the indented lines beneath it. */
class Output {
  readonly reports = new Reports();
  complete = false;
  private record: string[] = [];

  add(line: string): void {
    const text = PREFIXED.exec(line)?.[1]?.trimEnd();
    if (!text || NOT_A_REPORT.test(text)) return;
    if (text.startsWith('RACECHECK SUMMARY')) this.reports.fromRacecheck = true;
    // Where processes share a log without labels, another's summary may fall inside a record.
    if (SUMMARY.test(text)) return void (this.complete = true);
    if (!/^\s/.test(text)) {
      this.flush();
      this.complete = false;
    }
    this.record.push(text.trim());
  }

  flush(): void {
    const [title, ...body] = this.record.splice(0);
    if (title !== undefined) addRecord(this.reports, title, body);
  }
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const outputs = await readByWriter(input, PREFIXED, () => new Output());
  if (outputs.size === 0)
    throw new InputError(input.path, "it mentions compute-sanitizer's output, but holds no line of it");
  for (const [writer, output] of outputs) {
    output.flush();
    output.reports.emit(input, open, sanitizerTextFormat.id, output.complete, writer);
  }
}

function addRecord(reports: Reports, title: string, body: string[]): void {
  const backtraces = hostBacktraces(body);
  const hostFrames = backtraces[0] ?? [];
  const address = asAddress(/\b0x[\da-f]+/i.exec(title)?.[0]);
  const api = /^Program hit (\w+).* call to (\w+)/.exec(title);
  const accesses = deviceAccesses([title, ...body]);
  const [first, ...others] = accesses;
  if (first && others.length > 0 && /Race reported|hazard detected/.test(title)) {
    const analysed = title.includes('Race reported');
    for (const second of others) {
      const summarises = analysed ? second.hazards : null;
      reports.addRace({
        level: levelOf(title),
        first,
        second,
        summarises,
        address: analysed ? null : address,
        hostFrames,
      });
    }
  } else if (/^Use-(?:after-free|before-alloc)/i.test(title)) {
    const size = groupedSize(/of size (\d[\d,.']*)/.exec(title)?.[1]);
    reports.addStreamRace({ title, address, size, accessFrames: hostFrames, memoryFrames: backtraces[1] ?? [] });
  } else if (api) reports.addApiError(api[2]!, api[1]!, hostFrames);
  else if (BAD_ACCESS_TITLE.test(title)) {
    const places = body.flatMap((line) => /^(?:at|Device Frame:)\s*(.+)/.exec(line)?.[1] ?? []);
    const explanation = body.filter((line) => EXPLANATION.test(line)).join(' ');
    reports.addBadAccess({ title, explanation, frames: [...places.map(deviceFrame), ...hostFrames] });
  } else reports.addOther(title);
}

function deviceAccesses(lines: string[]): (DeviceAccess & { hazards: number })[] {
  const accesses: (DeviceAccess & { hazards: number })[] = [];
  for (const line of lines) {
    const [, direction, place] = ACCESS.exec(line) ?? [];
    if (direction) {
      const count = / \[(\d{1,15}) hazards?\]$/.exec(place!);
      accesses.push({
        direction,
        frames: [deviceFrame(place!.slice(0, count?.index))],
        hazards: Number(count?.[1] ?? 1),
      });
    } else if (line.startsWith('Device Frame:'))
      accesses.at(-1)?.frames.push(deviceFrame(line.slice('Device Frame:'.length).trim()));
  }
  return accesses;
}

/** `name+0x130 in file.cu:13`, or in older versions `0x130 in file.cu:13:name`. The file may be missing. */
function deviceFrame(text: string): Frame {
  const old = /^0x[\da-f]+ in (?:(.+?):(\d+)(?::|$))?(.*)/.exec(text);
  if (old) return { file: old[1] ?? '', line: Number(old[2]), function: old[3]!, language: 'device' };
  const [name, place] = splitAtIn(text);
  const [file, line] = splitLine(place);
  return { file, line, function: name.replace(/\+0x[\da-f]+$/, ''), language: 'device' };
}

function hostBacktraces(lines: string[]): Frame[][] {
  const backtraces: string[][] = [];
  for (const line of lines) {
    const frames = backtraces.at(-1);
    if (BACKTRACE.test(line)) backtraces.push([]);
    else if (line.startsWith('Host Frame:')) frames?.push(line.slice('Host Frame:'.length).trim());
    // Some versions put the module on a line of its own.
    else if (line.startsWith('in ') && frames?.length) frames.push(`${frames.pop()} ${line}`);
  }
  return backtraces.map((frames) => frames.map(parseHostFrame));
}

/** `name in file.cu:13 [0x8d91] in module`, any part of which may be missing; or cuda-memcheck's `module (name + 0x1)`. */
function parseHostFrame(text: string): Frame {
  const pc = /\[(0x[\da-f]+)\]/.exec(text);
  const before = text.slice(0, pc?.index).trim();
  const module = pc ? text.slice(pc.index + pc[0].length).replace(/^\s*in /, '') : '';
  const old = /^(\S+) \((\S+) \+ 0x[\da-f]+\)$/.exec(before);
  if (old) return hostFrame(old[2]!, '', null, old[1]!);
  const [name, place] = splitAtIn(before);
  const [file, line] = splitLine(place);
  return hostFrame(name || (pc?.[1] ?? ''), file, line, module);
}

function splitAtIn(text: string): [string, string] {
  const at = text.indexOf(' in ');
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + ' in '.length)];
}

function splitLine(place: string): [string, number | null] {
  const line = /:(\d{1,9})$/.exec(place);
  return line ? [place.slice(0, line.index), Number(line[1])] : [place, null];
}
