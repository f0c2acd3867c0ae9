// The runner needs no Node, so it reads sizes itself. One table holds both readers to one meaning.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, it } from 'vitest';
import { parseBytes } from '../../analysis/units.ts';
import { describeNeeding, ROOT } from '../support/needs.ts';

const NOT_SIZES = ['', 'lots', 'GB', '-1', '1e3', '2iB', '2GBB', '2 G B', '1,5G', '1.2.3', '2PB', '２G', '5000000T'];

const SIZES: Record<string, number | null> = {
  '4096': 4096,
  '512B': 512,
  '2.5': 3,
  '2G': 2 * 2 ** 30,
  '2GiB': 2 * 2 ** 30,
  '2GB': 2e9,
  '2gb': 2e9,
  ' 1.5 kB ': 1500,
  '1.5\u00a0KiB': 1536,
  '.5M': 2 ** 19,
  '3.MB': 3e6,
  '1TB': 1e12,
  '1TiB': 2 ** 40,
  ...Object.fromEntries(NOT_SIZES.map((text) => [text, null])),
};

const READ_EACH = `
import argparse, json, sys
from memlane_run.options import size

def read(text):
    try:
        return size(text)
    except argparse.ArgumentTypeError:
        return None

print(json.dumps({text: read(text) for text in json.load(sys.stdin.buffer)}))`;

it.each(Object.entries(SIZES))('reads %j as %j', (text, bytes) => {
  if (bytes === null) expect(() => parseBytes(text)).toThrow('is not a size');
  else expect(parseBytes(text)).toBe(bytes);
});

describeNeeding('python', 'memlane-run', () => {
  it('reads every size alike', () => {
    const options = { cwd: path.join(ROOT, 'collector/agent/python'), input: JSON.stringify(SIZES) };
    expect(JSON.parse(execFileSync('python3', ['-B', '-c', READ_EACH], options).toString())).toEqual(SIZES);
  });
});
