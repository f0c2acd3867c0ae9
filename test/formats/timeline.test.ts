import { expect, it } from 'vitest';
import { explain } from '../../service/explain.ts';
import { TIMELINE_JSON } from './samples.ts';
import { figures, fileOf, read } from './support.ts';

it('counts a tensor once as it changes its category, and takes categories as roles', async () => {
  const file = fileOf(TIMELINE_JSON);
  expect(await figures(file)).toEqual([[0, 3, null, 7680, null]]);
  const { devices } = await explain([file]);
  expect(devices[0]!.peak!.roles).toEqual([
    { role: 'weights', bytes: 4096 },
    { role: 'backward', bytes: 2048 },
    { role: 'forward', bytes: 1024 },
    { role: 'optimizer', bytes: 512 },
  ]);
});

it('reads the microseconds of older versions', async () => {
  const { events, process } = await read(fileOf(TIMELINE_JSON.replaceAll('000,', ',')));
  expect([events, process]).toEqual([
    (await read(fileOf(TIMELINE_JSON))).events,
    expect.objectContaining({ originUnixNs: 1700000000000001000n }),
  ]);
});

it('names a cut, damage, and the export that has only sums', async () => {
  expect((await read(fileOf(TIMELINE_JSON.slice(0, -8)))).notes).toContain('cut short');
  await expect(read(fileOf(TIMELINE_JSON.replace('2, 512', '2, x')))).rejects.toThrow('the timeline is damaged');
  await expect(read(fileOf(TIMELINE_JSON + TIMELINE_JSON))).rejects.toThrow('the timeline is damaged');
  const sums = JSON.stringify([Array(6).fill(1700000000000001), []]);
  await expect(read(fileOf(sums))).rejects.toThrow('.raw.json.gz');
});
