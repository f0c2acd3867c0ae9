#!/usr/bin/env node
import { existsSync } from 'fs';
import { fileURLToPath } from 'url';
import { checkoutNode, handOver, nodeIsAtLeast } from './modern-node.js';

const cli = new URL('../dist/cli.js', import.meta.url);

function refuse(cause) {
  console.error(`memlane: ${cause}`);
  process.exitCode = 2;
}

if (!existsSync(fileURLToPath(cli))) refuse('this checkout is not built yet: run `npm run build`');
else if (nodeIsAtLeast(22, 15)) import(cli.href);
else if (checkoutNode()) handOver(checkoutNode(), [fileURLToPath(cli), ...process.argv.slice(2)]);
else refuse(`needs Node.js 22.15 or later, and this is ${process.versions.node}`);
