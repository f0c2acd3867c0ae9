// Generates the tables of docs/log-format.md.
import { GROUPS, RECORDS, type Layout } from '../../collector/agent-log/v2/schema.ts';
import { enumerations, fieldsOf, NOTICE, type PlacedField } from './layouts.ts';

const START = `<!-- ${NOTICE} -->`;
const END = '<!-- End of the generated tables. -->';

function described({ name, type, list, bits, shift, flagged, trailing }: PlacedField): string {
  const typed = `\`${list ? `[${type}]` : type}\``;
  const text = type.replace('?', '').toLowerCase() === name.toLowerCase() ? typed : `${name} ${typed}`;
  if (bits === 1) return `${name} (bit ${shift})`;
  if (bits) return `${text} (bits ${shift}–${shift! + bits - 1})`;
  if (flagged) return `${text} (if bit ${shift})`;
  return trailing ? `${text} (trailing)` : text;
}

const payload = (layout: Layout): string => fieldsOf(layout).map(described).join(', ');
const value = (each: string | null | undefined): string => (each === undefined ? 'Damage' : (each ?? 'none'));

function table(head: string[], rows: (string | number)[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

export function withTables(page: string): string {
  const tables = [
    table(
      ['Tag', 'Record', 'Fields'],
      Object.entries(RECORDS).map(([name, layout]) => [layout.tag, name, payload(layout)]),
    ),
    table(
      ['Group', 'Fields'],
      Object.entries(GROUPS).map(([name, layout]) => [`\`${name}\``, payload(layout)]),
    ),
    table(
      ['Enumeration', 'Values, from 0', 'Any other is'],
      enumerations.map(([name, { values, otherwise }]) => [
        `\`${name}\``,
        values.map(value).join(', '),
        value(otherwise),
      ]),
    ),
  ];
  return [`${page.slice(0, page.indexOf(START))}${START}\n`, ...tables, page.slice(page.indexOf(END))].join('\n');
}
