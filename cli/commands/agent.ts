import type { Command } from 'commander';
import { writeAgent } from '../../service/record/write-agent.ts';
import { printable } from '../output.ts';

export function register(program: Command): void {
  program
    .command('agent')
    .description('write the portable agent, for a GPU host without Node')
    .argument('<dir>', 'the folder to write')
    .action((folder: string) => {
      const runner = printable(writeAgent(folder));
      console.log(`Wrote the agent. On the GPU host, run: ${runner} -o LOGDIR -- COMMAND...`);
    });
}
