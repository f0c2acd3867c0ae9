// Ten times the work must take at most fifteen times the time and the memory, whatever the program's shape.
// Usage: node test/bench/growth.bench.ts [--scale FACTOR] [SHAPE…], where FACTOR multiplies both sizes.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { scratchFolder } from '../../service/scratch.ts';
import { Program } from './made-up-program.ts';
import { buildCli, measureCommand } from './measure-import.ts';
import { type Shape, SHAPES } from './shapes.ts';

const MOST_GROWTH = 15;

const options = { scale: { type: 'string', default: '1' } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !(name in SHAPES));
if (unknown) throw new Error(`There is no shape named ${unknown}; there are ${Object.keys(SHAPES).join(', ')}.`);

function measure({ run, conf, command, exitCode }: Shape, n: number) {
  const scratch = scratchFolder();
  const file = path.join(scratch.path, 'shape.mlog');
  const program = new Program(conf);
  run(program, n);
  program.log.save(file);
  const cost = measureCommand([command, file], exitCode);
  scratch.remove();
  return cost;
}

buildCli();
console.log('| Shape | Command | At 1× | CPU time, s | At 10× | Ratio | Memory, MiB | At 10× |');
console.log('|---|---|---|--:|--:|--:|--:|--:|');
for (const name of positionals.length > 0 ? positionals : Object.keys(SHAPES)) {
  const shape = SHAPES[name];
  const n = Math.round(shape.n * Number(values.scale));
  const [small, large] = [measure(shape, n), measure(shape, 10 * n)];
  const ratio = large.cpuSeconds / small.cpuSeconds;
  const times = [small.cpuSeconds, large.cpuSeconds, ratio].map((figure) => figure.toFixed(1));
  const memory = [small.peakMiB, large.peakMiB].map(Math.round);
  const cells = [name, `\`${shape.command}\``, `${n.toLocaleString('en')} ${shape.what}`, ...times, ...memory];
  console.log(`| ${cells.join(' | ')} |`);
  if (Math.max(ratio, large.peakMiB / small.peakMiB) > MOST_GROWTH) process.exitCode = 1;
}
