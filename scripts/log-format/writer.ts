// Generates the agent's side: its enumerations, and a function that writes each record.
import { GROUPS, RECORDS, type Primitive, type RecordLayout } from '../../collector/agent-log/v2/schema.ts';
import { camelCase, enumerations, fieldsOf, hasFlags, isEnumeration, isGroup, NOTICE } from './layouts.ts';
import { pascalCase, type PlacedField } from './layouts.ts';

/** The C++ type, and the method of `Record` that writes it. */
const PRIMITIVES: Record<Primitive, [type: string, method: string]> = {
  id: ['uint32_t', 'number'],
  'id?': ['uint32_t', 'number'],
  size: ['uint64_t', 'number'],
  'size?': ['uint64_t', 'size'],
  text: ['std::string_view', 'text'],
  'text?': ['std::string_view', 'text'],
  string: ['StringId', 'number'],
  'string?': ['StringId', 'number'],
  stream: ['StreamId', 'number'],
  'stream?': ['StreamId', 'number'],
  pool: ['PoolId', 'number'],
  'pool?': ['PoolId', 'number'],
  flag: ['bool', 'number'],
  request: ['uint64_t', 'number'],
  earlier: ['uint64_t', 'earlier'],
  device: ['int', 'device'],
  address: ['Address', 'address'],
  'key?': ['uint64_t', 'word'],
  frame: ['FrameId', 'number'],
  stack: ['StackId', 'number'],
  scope: ['Scope', 'scope'],
  queue: ['Scope', 'scope'],
  rows: ['Rows', 'rows'],
  peers: ['Peers', 'peers'],
  launch: ['void', 'countLaunch'],
  sequence: ['uint64_t', 'number'],
};

const enumerator = (value: string | null): string =>
  pascalCase(value ?? 'none')
    .replace('Pytorch', 'PyTorch')
    .replace('Cupy', 'CuPy');

function hasValue({ type }: PlacedField, value: string): string {
  if (type === 'text?') return `!${value}.empty()`;
  return type === 'size?' ? `${value} != kUnknownSize` : `static_cast<bool>(${value})`;
}

function putOne(type: PlacedField['type'], value: string): string {
  if (isGroup(type)) return `put${pascalCase(type)}(record, ${value});`;
  return `record.${isEnumeration(type) ? 'number' : PRIMITIVES[type][1]}(${type === 'launch' ? '' : value});`;
}

function statements(fields: PlacedField[], owner: string): string[] {
  const valueOf = (field: PlacedField) => owner + (field.member ?? field.name);
  const flags = fields
    .filter(({ shift }) => shift !== null)
    .map((field) => `bitsOf(${field.bits ? valueOf(field) : hasValue(field, valueOf(field))}) << ${field.shift}`);
  const rest = fields.flatMap((field) => {
    const value = valueOf(field);
    if (field.bits) return [];
    if (field.list) {
      return [
        `record.number(static_cast<uint32_t>(${value}.size()));`,
        `for (const auto& item : ${value}) {`,
        '  record.makeRoom(0);',
        `  ${putOne(field.type, 'item')}`,
        '}',
      ];
    }
    const mayBeLeftOut = field.flagged ?? (field.trailing && field === fields.at(-1));
    return (mayBeLeftOut ? `if (${hasValue(field, value)}) ` : '') + putOne(field.type, value);
  });
  return hasFlags(fields) ? [`record.number(${flags.join(' |\n                ')});`, ...rest] : rest;
}

const block = (head: string, lines: string[]): string => `${head} {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;

function parameter({ type, name, list }: PlacedField): string {
  if (isGroup(type) || list) return `const ${pascalCase(name)}& ${name}`;
  return `${isEnumeration(type) ? type : PRIMITIVES[type][0]} ${name}`;
}

function recordWriter(name: string, layout: RecordLayout): string {
  const fields = fieldsOf(layout);
  const given = fields.filter(({ type }) => type !== 'launch' && type !== 'sequence');
  const template = given
    .filter(({ type, list }) => isGroup(type) || list)
    .map((field) => `template <class ${pascalCase(field.name)}>\n`);
  const sequences = fields.filter(({ type }) => type === 'sequence');
  return block(
    `${template.join('')}[[gnu::always_inline]] inline void ${camelCase(name)}(${given.map(parameter).join(', ')})`,
    [
      `Record record(${layout.tag});`,
      layout.untimed ? 'record.untimed();' : 'record.now();',
      ...sequences.map((field) => `const uint64_t ${field.name} = sequenceIfSharing();`),
      ...statements(fields, ''),
      'record.write();',
    ],
  );
}

function header(includes: string[], namespace: string, parts: string[]): string {
  const start = `// ${NOTICE}\n// clang-format off\n#pragma once\n\n${includes.map((each) => `#include ${each}\n`).join('')}`;
  return [start, `namespace ${namespace} {\n`, ...parts, `}  // namespace ${namespace}\n`].join('\n');
}

export function enumerationsHeader(): string {
  const lines = enumerations.map(
    ([name, { values }]) => `enum class ${name} : uint8_t { ${values.map(enumerator).join(', ')} };\n`,
  );
  return header(['<cstdint>'], 'memlane', [lines.join('')]);
}

export function recordsHeader(): string {
  const groups = Object.entries(GROUPS).map(([name, layout]) =>
    block(
      `template <class Group>\n[[gnu::always_inline]] inline void put${pascalCase(name)}(Record& record, const Group& ${name})`,
      statements(fieldsOf(layout), `${name}.`),
    ),
  );
  const records = Object.entries(RECORDS).map(([name, layout]) => recordWriter(name, layout));
  return header(['"core/log/record.h"', '"core/log/sequence.h"'], 'memlane::records', [...groups, ...records]);
}
