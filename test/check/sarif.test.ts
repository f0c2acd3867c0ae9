import { writeFileSync } from 'node:fs';
import path from 'node:path';
import schema from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json' with { type: 'json' };
import Ajv from 'ajv';
import draft4 from 'ajv/lib/refs/json-schema-draft-04.json' with { type: 'json' };
import { expect, it } from 'vitest';
import { verdictSarif } from '../../cli/check/sarif.ts';
import { check, type CheckOptions } from '../../service/check/check.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';

const validate = new Ajv({ format: 'full', schemaId: 'auto' }).addMetaSchema(draft4).compile(schema);

async function resultsOf(trace: string, options: CheckOptions = {}) {
  const file = path.join(FIXTURES, trace);
  const sarif = JSON.parse(JSON.stringify(verdictSarif(await check([file], options), file, true)));
  validate(sarif);
  expect(validate.errors).toBeNull();
  return sarif.runs[0].results;
}

it.each([
  ['findings', 'recordings/arena_trim_rounds_down.bad', {}],
  ['open questions', 'field-log-1/kv_page_reused_during_offload.bad', {}],
  ["a sanitizer's reports", 'traces/sanitizer/memcheck-api-error.xml', {}],
  ['a budget', 'traces/pytorch/side_reader_good.pickle', { maxAllocated: 1024 }],
])('is valid, and names a file for each result of %s', async (_, trace, options) => {
  const results = await resultsOf(trace, options);
  expect(results.length).toBeGreaterThan(0);
  for (const { locations } of results) expect(locations[0].physicalLocation.artifactLocation.uri).toMatch(/./);
});

it('leaves out what a suppression accepts', async () => {
  const suppressions = path.join(temporaryFolder(), 'accepted');
  writeFileSync(suppressions, '* *');
  expect(await resultsOf('recordings/arena_trim_rounds_down.bad', { suppressions })).toEqual([]);
  expect(await resultsOf('field-log-1/kv_page_reused_during_offload.bad', { suppressions })).toEqual([]);
});
