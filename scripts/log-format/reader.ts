// Generates a function that reads each record. They are written out in full, since a loop over fields is far slower.
import { ENUMERATIONS, GROUPS, RECORDS } from '../../collector/agent-log/v2/schema.ts';
import type { Enumeration, Layout, Primitive } from '../../collector/agent-log/v2/schema.ts';
import { enumerations, fieldsOf, hasFlags, isEnumeration, isGroup, NOTICE } from './layouts.ts';
import { pascalCase, type PlacedField } from './layouts.ts';

const PRIMITIVES: Record<Primitive, string> = {
  id: 'fields.integer()',
  'id?': 'fields.integer() || null',
  size: 'fields.integer()',
  'size?': 'fields.size()',
  text: 'fields.text()',
  'text?': 'fields.text() || null',
  string: 'ids.string()',
  'string?': 'ids.string() || null',
  stream: 'ids.stream()',
  'stream?': 'ids.optionalStream()',
  pool: 'ids.pool()',
  'pool?': 'ids.optionalPool()',
  flag: 'fields.flag()',
  request: 'fields.request()',
  earlier: 'fields.earlier()',
  device: 'fields.device()',
  address: 'fields.address()',
  'key?': 'fields.key()',
  frame: 'ids.frame()',
  stack: 'ids.stack()',
  scope: 'ids.scope()',
  queue: 'ids.queue()',
  rows: 'fields.rows()',
  peers: 'fields.peers()',
  launch: '++fields.launches',
  sequence: 'fields.integer()',
};

const words = (name: string): string => name.replace(/\B[A-Z]/g, ' $&').toLowerCase();
const tableOf = (name: string): string => `${words(name).replaceAll(' ', '_').toUpperCase()}_VALUES`;
const localOf = (name: string): string => (name === 'function' ? 'functionName' : name);
const property = (name: string): string => (localOf(name) === name ? name : `${name}: ${localOf(name)}`);

function readOne(type: PlacedField['type'], number = 'fields.number()'): string {
  if (isGroup(type)) return `read${pascalCase(type)}(${argumentsOf(GROUPS[type]).join(', ')})`;
  if (!isEnumeration(type)) return PRIMITIVES[type];
  const { otherwise }: Enumeration = ENUMERATIONS[type];
  return otherwise === undefined
    ? `${tableOf(type)}[${number}] ?? unknownValue('${words(type)}')`
    : `valueOr(${tableOf(type)}, ${number}, ${JSON.stringify(otherwise)})`;
}

function declare(field: PlacedField, flags: string): string {
  const { type, shift, bits, list, flagged, trailing } = field;
  const name = localOf(field.name);
  if (list) {
    return `const ${name} = []; for (let left = fields.count(); left > 0; left--) ${name}.push(${readOne(type)});`;
  }
  const bit = `${flags} & ${2 ** (shift ?? 0)}`;
  if (type === 'flag') return `const ${name} = (${bit}) !== 0;`;
  if (bits)
    return `const ${name} = ${readOne(type, `${shift ? `(${flags} >> ${shift})` : flags} & ${2 ** bits - 1}`)};`;
  if (flagged) return `const ${name} = ${bit} ? ${readOne(type)} : null;`;
  return `const ${name} = ${trailing ? 'fields.atEnd ? null : ' : ''}${readOne(type)};`;
}

/** The statements that read a layout, and the fields that they leave in variables. */
function read(layout: Layout, flags = 'flags'): { lines: string[]; fields: PlacedField[] } {
  const own = fieldsOf(layout);
  const parts = own.map((field) =>
    isGroup(field.type) && !field.list
      ? read(GROUPS[field.type], `${field.name}Flags`)
      : { lines: [declare(field, flags)], fields: [field] },
  );
  const start = hasFlags(own) ? [`const ${flags} = fields.integer();`] : [];
  return { lines: [...start, ...parts.flatMap(({ lines }) => lines)], fields: parts.flatMap(({ fields }) => fields) };
}

function argumentsOf(layout: Layout): string[] {
  return /\bids\b/.test(read(layout).lines.join()) ? ['fields', 'ids'] : ['fields'];
}

function reader(name: string, layout: Layout, type: string | undefined, first: string[]): string {
  const { lines, fields } = read(layout);
  const parameters = argumentsOf(layout).map((each) => `${each}: ${each === 'ids' ? 'Declarations' : 'Fields'}`);
  // Records of one shape are the fastest to read from, so a field that is absent is there as undefined.
  const properties = fields.map(({ name, optional }) => (optional ? `${name}: ${name} || undefined` : property(name)));
  const result = `return { ${[...first, ...properties].join(', ')} }${type ? '' : ' as const'};`;
  const head = `function read${pascalCase(name)}(${parameters.join(', ')})${type ? `: ${type}` : ''}`;
  return `${head} {\n${[...lines, result].join('\n')}\n}\n`;
}

export function readerModule(): string {
  const records = Object.entries(RECORDS);
  const tables = enumerations.map(
    ([name, { values }]) => `const ${tableOf(name)} = ${JSON.stringify(values)} as const;`,
  );
  const items = Object.entries(GROUPS).flatMap(([name, group]) =>
    group.reads ? reader(name, group, group.reads, []) : [],
  );
  const readers = records.map(([name, layout]) => {
    const type = layout.raw ? layout.reads : `Events.${pascalCase(name)}Event`;
    const first = [...(layout.raw ? [] : [`type: '${name}'`]), ...(layout.untimed ? [] : ['time: fields.time'])];
    return `export ${reader(name, layout, type, first)}`;
  });
  const events = records.filter(([, { raw }]) => !raw).map(([name]) => `'${name}': read${pascalCase(name)}`);
  return [
    `// ${NOTICE}
import type * as Events from '../../../analysis/events.ts';
import type { Declarations } from '../declarations.ts';
import { unknownValue, valueOr, type Fields } from '../fields.ts';\n`,
    `export const TAGS = { ${records.map(([name, { tag }]) => `'${name}': ${tag}`).join(', ')} };\n`,
    `${tables.join('\n')}\n`,
    ...items,
    ...readers,
    `/** The records that are events as they stand. */\nexport const EVENT_READERS = { ${events.join(', ')} };\n`,
  ].join('\n');
}
