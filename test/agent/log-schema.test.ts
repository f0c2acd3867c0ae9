import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ENUMERATIONS, GROUPS, RECORDS } from '../../collector/agent-log/v2/schema.ts';
import { generatedFiles } from '../../scripts/log-format/generate.ts';
import { fieldsOf, isEnumeration, isGroup } from '../../scripts/log-format/layouts.ts';

it('has generated the writer, the reader and the page as they stand', async () => {
  for (const [file, content] of await generatedFiles()) {
    expect(readFileSync(file, 'utf8'), `${file} is stale; run \`npm run log-format\``).toBe(content);
  }
});

it('gives each record a tag of its own, in one byte that is not 0', () => {
  const tags = Object.values(RECORDS).map(({ tag }) => tag);
  expect([...new Set(tags)].filter((tag) => tag > 0 && tag < 256)).toEqual(tags);
});

it.each(Object.entries({ ...GROUPS, ...RECORDS }))('lets an older reader skip what ends a %s', (_, layout) => {
  const fields = fieldsOf(layout);
  const firstTrailing = fields.findIndex(({ trailing }) => trailing);
  const tail = firstTrailing < 0 ? [] : fields.slice(firstTrailing);
  expect(tail.filter(({ trailing, type }) => !trailing || ['address', 'access', 'launch'].includes(type))).toEqual([]);
  expect(fields.slice(0, -1).filter(({ type, list }) => isGroup(type) && !list)).toEqual([]);
});

it('has bits enough for every value', () => {
  const fields = Object.values({ ...GROUPS, ...RECORDS }).flatMap(fieldsOf);
  const cramped = fields.filter(
    ({ type, bits }) => bits && isEnumeration(type) && ENUMERATIONS[type].values.length > 2 ** bits,
  );
  expect(cramped).toEqual([]);
});
