// Untrusted text in Markdown: it stays text, and links to nothing and nobody.

const oneLine = (text: string): string => text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, ' ');

function fenceFor(text: string, shortest: number): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  return '`'.repeat(Math.max(shortest, longestRun + 1));
}

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text === '' || fence.length > 1 ? ' ' : '';
  return fence + padding + oneLine(text) + (text && padding) + fence;
}

export function codeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return [fence + language, ...text.split('\n').map(oneLine), fence].join('\n');
}

/** No backslash keeps a tracker from linking an address, a mention or an issue's number, but a code span does. */
const LINKED = /[@#]|:\/\/|www\./i;
/** An underscore inside a word means nothing. */
const MARKUP = /[\\`*[\]<>&~$|]|(?<![a-z\d])_|_(?![a-z\d])/gi;

function escapeWord(word: string): string {
  return LINKED.test(word) ? ` ${code(word)} ` : word.replace(MARKUP, '\\$&');
}

/** A sentence of Memlane's, whose code is in backticks. Code that borders on other backticks is escaped as words are. */
export function prose(text: string): string {
  return oneLine(text)
    .split(/((?<!`)`[^`]+`(?!`))/)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(/\S+/g, escapeWord)))
    .join('');
}
