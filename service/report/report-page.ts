import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { builtFile } from '../paths.ts';

const asset = (name: string): Buffer => readFileSync(builtFile('report', name));
const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const escapeHtml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** renderer/report/parts.ts reads these. In base64, nothing from a trace can become markup. */
function part(name: string, gzipped: Buffer): string {
  return `<script type="application/gzip" id="${name}">${gzipped.toString('base64')}</script>`;
}

/** A report, given its gzipped database. Its policy lets it run only its own script and style, and load nothing. */
export function reportPage(title: string, insights: unknown, comparison: unknown): (database: Buffer) => string {
  const script = asset('page.js').toString();
  const style = asset('page.css').toString();
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)} 'wasm-unsafe-eval'`,
    `style-src ${hash(style)}`,
    'worker-src blob:',
    'img-src data: blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  const start = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)} – Memlane report</title>
<link rel="icon" href="data:image/svg+xml;base64,${asset('icon.svg').toString('base64')}">
<style>${style}</style>
<script type="module">${script}</script>
</head>
<body>
<div id="root"><div class="state" role="status">This Memlane report is loading. It needs JavaScript, and no network.</div></div>
<template id="licences">${escapeHtml(asset('licences.txt').toString())}</template>
${part('worker', gzipSync(asset('worker.js')))}
${part('sqlite', gzipSync(asset('sqlite3.wasm')))}
${part('insights', gzipSync(JSON.stringify(insights)))}
${part('comparison', gzipSync(JSON.stringify(comparison)))}
`;
  return (database) => `${start}${part('database', database)}\n</body>\n</html>\n`;
}
