// The output of compute-sanitizer --xml.
import { basename } from 'node:path';
import { SaxesParser } from 'saxes';
import type { Frame, OpenProcess } from '../../../analysis/events.ts';
import { formatBytes } from '../../../analysis/units.ts';
import type { Format, Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { asAddress, asSize } from '../syntax/numbers.ts';
import { BAD_ACCESS_TITLE } from './bad-access.ts';
import { hostFrame, levelOf, Reports, type DeviceAccess } from './reports.ts';

export const sanitizerXmlFormat: Format = {
  id: 'sanitizer-xml',
  name: 'compute-sanitizer XML',
  recognises: ({ head }) => /^\s*(?:<\?xml[^>]*>\s*)?<ComputeSanitizerOutput\b/.test(head.toString('utf8', 0, 1024)),
  read,
};

interface Element {
  name: string;
  text: string;
  children: Element[];
}

const child = (parent: Element | undefined, name: string) => parent?.children.find((element) => element.name === name);
const textOf = (parent: Element | undefined, name: string) => child(parent, name)?.text.trim() ?? '';
const allText = ({ text, children }: Element): string => [text, ...children.map(allText)].join(' ');
const numberOf = (parent: Element | undefined, name: string) => asSize(Number(textOf(parent, name) || NaN));

async function read(input: Input, open: OpenProcess): Promise<void> {
  const reports = new Reports();
  reports.fromRacecheck = /racecheck/i.test(basename(input.path));
  const parser = new SaxesParser();
  const path: Element[] = [];
  const fault = (cause: string) => new InputError(input.path, `line ${parser.line}: ${cause}`, parser.position);
  let recordEnd = 0;
  let complete = false;
  parser.on('error', ({ message }) => {
    throw fault(`the XML is damaged: ${message.replace(/^[\d:]+ /, '').slice(0, 100)}`);
  });
  parser.on('opentag', ({ name }) => {
    if (path.length === LIMITS.nesting) throw fault(`the XML is nested more than ${LIMITS.nesting} levels deep`);
    path.push({ name, text: '', children: [] });
  });
  parser.on('text', (text) => {
    if (path.length > 1) path.at(-1)!.text += text;
  });
  parser.on('closetag', () => {
    const element = path.pop()!;
    complete = path.length === 0;
    if (path.length > 1) return void path.at(-1)!.children.push(element);
    recordEnd = parser.position;
    if (element.name === 'record') addRecord(reports, element);
  });
  const decoder = new TextDecoder();
  let length = 0;
  for await (const chunk of input.chunks()) {
    const text = decoder.decode(chunk, { stream: true });
    parser.write(length === 0 ? text.trimStart() : text);
    length += text.length;
    if (length - recordEnd > LIMITS.textBytes) throw fault(`a record is longer than ${formatBytes(LIMITS.textBytes)}`);
  }
  if (!complete && recordEnd === 0 && path.length > 1) throw fault('the XML is cut short inside its first record');
  reports.emit(input, open, sanitizerXmlFormat.id, complete);
}

function addRecord(reports: Reports, record: Element): void {
  const what = child(record, 'what');
  const title = textOf(what, 'text');
  const level = levelOf(textOf(record, 'level') || title);
  const hostFrames = hostStack(child(record, 'hostStack'));
  const source = child(what, 'source');
  if (child(what, 'thread0')) {
    const [first, second] = [deviceAccess(child(what, 'thread0')), deviceAccess(child(what, 'thread1'))];
    const address = asAddress(textOf(child(what, 'common'), 'address'));
    reports.addRace({ level, first, second, summarises: null, address, hostFrames });
  } else if (source) {
    for (const other of what!.children.filter(({ name }) => name === 'destination')) {
      const summarises = numberOf(other, 'count') ?? 1;
      reports.addRace({
        level,
        first: deviceAccess(source),
        second: deviceAccess(other),
        summarises,
        address: null,
        hostFrames,
      });
    }
  } else if (/^Use-(?:after-free|before-alloc)/i.test(title)) {
    reports.addStreamRace({
      title,
      address: asAddress(textOf(what, 'address')),
      size: numberOf(what, 'size'),
      accessFrames: hostStack(child(record, 'hostAccessStack')),
      memoryFrames: hostStack(child(record, 'hostMemOpStack')),
    });
  } else if (child(what, 'api')) reports.addApiError(textOf(what, 'api'), textOf(what, 'error'), hostFrames);
  else if (BAD_ACCESS_TITLE.test(title)) {
    const deviceFrames = child(record, 'where') ? deviceAccess(record).frames : [];
    const explanation = `${textOf(what, 'accessAddress') || textOf(what, 'address')} ${allText(what!)}`;
    reports.addBadAccess({ title, explanation, frames: [...deviceFrames, ...hostFrames] });
  } else reports.addOther(title || textOf(record, 'kind'));
}

function deviceAccess(side: Element | undefined): DeviceAccess {
  const callers = child(side, 'deviceStack')?.children.filter(({ name }) => name === 'frame') ?? [];
  return {
    direction: textOf(side, 'access') || textOf(side, 'direction') || 'access',
    frames: [child(side, 'where'), ...callers].map((place): Frame => ({ ...frameAt(place), language: 'device' })),
  };
}

function hostStack(stack: Element | undefined): Frame[] {
  return stack?.children.filter(({ name }) => name === 'frame').map(frameAt) ?? [];
}

function frameAt(place: Element | undefined): Frame {
  const name = textOf(place, 'func') || textOf(place, 'pc');
  return hostFrame(name, textOf(place, 'path'), numberOf(place, 'line'), textOf(place, 'module'));
}
