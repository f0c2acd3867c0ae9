// Generates the agent's own way through a record's fields, with which the flight recorder reads a sealed chunk.
import { GROUPS, RECORDS } from '../../collector/agent-log/v2/schema.ts';
import type { Layout, Primitive } from '../../collector/agent-log/v2/schema.ts';
import { fieldsOf, hasFlags, isGroup, NOTICE, pascalCase, type PlacedField } from './layouts.ts';

const NUMBER = 'in.number();';
const TWO_NUMBERS = `${NUMBER} ${NUMBER}`;

/** Any other is one number. */
const SCANS: Partial<Record<Primitive, string>> = {
  text: 'in.text();',
  'text?': 'in.text();',
  address: 'in.address();',
  'key?': 'in.word();',
  scope: TWO_NUMBERS,
  queue: TWO_NUMBERS,
  rows: TWO_NUMBERS,
  peers: TWO_NUMBERS,
  launch: '',
};

function scanField({ name, type, bits, list, flagged, trailing, shift }: PlacedField): string[] {
  const one = isGroup(type) ? `scan${pascalCase(type)}(in);` : (SCANS[type as Primitive] ?? NUMBER);
  if (bits || !one) return [];
  if (list) return [`for (uint64_t left = in.number(); left > 0; left--) { ${one} }  // ${name}`];
  const condition = flagged ? `flags & ${2 ** shift!}` : trailing && '!in.atEnd()';
  return [`${condition ? `if (${condition}) { ${one} }` : one}  // ${name}`];
}

function scanner(name: string, layout: Layout): string {
  const fields = fieldsOf(layout);
  const flags = fields.some(({ flagged }) => flagged) ? `const uint64_t flags = ${NUMBER}` : `${NUMBER}  // flags`;
  const lines = [...(hasFlags(fields) ? [flags] : []), ...fields.flatMap(scanField)];
  return `template <class Fields>\nvoid ${name}(Fields& in) {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
}

export function scannerHeader(): string {
  const records = Object.entries(RECORDS).map(([name, layout]) => ({ ...layout, name: pascalCase(name) }));
  const cases = records.map(({ name }) => `    case Tag::${name}: return scan${name}Record(in);\n`);
  const untimed = records.filter((record) => record.untimed).map(({ name }) => `    case Tag::${name}:\n`);
  return [
    `// ${NOTICE}\n// clang-format off\n#pragma once\n\n#include <cstdint>\n\nnamespace memlane::flight {\n`,
    `enum class Tag : uint8_t {\n${records.map(({ name, tag }) => `  ${name} = ${tag},\n`).join('')}};\n`,
    `constexpr bool isUntimed(Tag tag) {\n  switch (tag) {\n${untimed.join('')}      return true;\n    default:\n      return false;\n  }\n}\n`,
    ...Object.entries(GROUPS).map(([name, group]) => scanner(`scan${pascalCase(name)}`, group)),
    ...records.map((record) => scanner(`scan${record.name}Record`, record)),
    `template <class Fields>\nvoid scanRecord(Tag tag, Fields& in) {\n  switch (tag) {\n${cases.join('')}  }\n}\n`,
    '}  // namespace memlane::flight\n',
  ].join('\n');
}
