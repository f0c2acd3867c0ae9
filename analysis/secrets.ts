// Finds the secrets in a command line. The agent's core/log/secrets.cpp does the same, and one test holds both to it.

export const MASK = '***';

const list = (words: string) => words.split(' ');

export const SECRET_WORDS = {
  /** A word that ends so makes a name secret, wherever it stands. */
  anywhere: list('password passwd passphrase secret apikey accesskey credential credentials'),
  /** These count as a flag's last word, and as any word of a variable in capitals. So does a word that ends in `token`. */
  last: list('token key pass pwd auth authorization cookie pat sig signature webhook'),
  /** Before one of those, as in `--eos-token`, these show that it is no secret. */
  ordinary: list(
    'bos eos pad unk sep cls mask stop start end image special max min num per first next no ' +
      'text label input output json sort cache metric target prompt public forward backward single two multi',
  ),
  /** A name that ends in one, as `--password-file` does, only describes a secret. */
  describing: list('file path dir name id ids env type len length size limit count stdin'),
  /** These come between a header's name and its secret. */
  schemes: list('bearer basic token'),
};

/** How services begin their tokens, and the run of letters and digits that tells one from a file's name. */
export const TOKEN_SHAPES = [
  { run: 8, prefixes: list('ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xapp- nvapi- wandb_v1_ sk-ant-') },
  { run: 16, prefixes: list('hf_ sk- sk_live_ gsk_ npm_ pypi- AKIA ASIA AIza ya29. eyJ') },
];

export type Span = [start: number, end: number];

/** The search of a crafted line is quadratic, so all that lies beyond this counts as secret. */
const MAX_SEARCHED = 16 << 10;
const WORD = /[\w.-]+/g;
const BLANKS = ' \t\r\n\0';
const QUOTES = `"'`;

const isAmong = (characters: string, character: string | undefined) => !!character && characters.includes(character);

function firstOf(text: string, characters: string, from: number): number {
  while (from < text.length && !characters.includes(text[from]!)) from++;
  return from;
}

function firstNotOf(text: string, characters: string, from: number): number {
  while (isAmong(characters, text[from])) from++;
  return from;
}

function namesSecret(name: string): boolean {
  const words = (name.match(/[A-Z]+[a-z]*|[a-z]+/g) ?? []).map((word) => word.toLowerCase());
  const { anywhere, last, ordinary, describing } = SECRET_WORDS;
  if (describing.includes(words.at(-1) ?? '') || words.join() === 'pwd') return false;
  const isVariable = !/[a-z]/.test(name);
  return words.some(
    (word, index) =>
      anywhere.some((ending) => word.endsWith(ending)) ||
      ((last.includes(word) || word.endsWith('token')) &&
        (isVariable || index === words.length - 1) &&
        !ordinary.includes(words[index - 1] ?? '')),
  );
}

function looksLikeToken(word: string): boolean {
  return TOKEN_SHAPES.some(
    ({ run, prefixes }) =>
      prefixes.some((prefix) => word.startsWith(prefix)) && word.split(/[_.-]/).some(({ length }) => length >= run),
  );
}

/** Whether a shell's script begins here, after `-c`. A value in it ends before the argument does. */
const beginsScript = (text: string, at: number) =>
  /(?:\s|\0)-[a-z]*c(?:\s|\0)$/.test(text.slice(Math.max(at - 8, 0), at));

/** A value as a shell would delimit it, without the punctuation that closes what is around it. */
function valueAt(text: string, start: number, stops = BLANKS): Span {
  if (isAmong(QUOTES, text[start])) {
    let end = start + 1;
    while (end < text.length && text[end] !== text[start] && text[end] !== '\0') end += text[end] === '\\' ? 2 : 1;
    return [start + 1, Math.min(end, text.length)];
  }
  let end = firstOf(text, stops, start);
  while (text[end - 1] === '\\' && text[end] === ' ') end = firstOf(text, stops, end + 1);
  while (end > start && isAmong(`;,)}${QUOTES}`, text[end - 1])) end--;
  return [start, end];
}

const restOfArgument = (text: string, start: number): Span => [start, firstOf(text, '\0', start)];

/** What follows `NAME=`, `Name:` or `"name":`. */
function assignedValue(text: string, [start, end]: Span): Span | null {
  const sign = firstNotOf(text, ' ', firstNotOf(text, `${QUOTES}]\\`, end));
  if (!isAmong('=:', text[sign])) return null;
  let value = sign + 1;
  if (text[sign] === ':' || sign > end) value = firstNotOf(text, ' ', value);
  if (text[sign] === ':') {
    const scheme = SECRET_WORDS.schemes.find(
      (each) => text.slice(value, value + each.length + 1).toLowerCase() === `${each} `,
    );
    if (scheme) value += scheme.length + 1;
  }
  const before = text[start - 1];
  if (before === '\0' && !beginsScript(text, start)) return restOfArgument(text, value);
  if (sign === end && isAmong(QUOTES, before) && !isAmong(QUOTES, text[value]) && !beginsScript(text, start - 1))
    return [value, firstOf(text, `${before}\0`, value)];
  return valueAt(text, value, isAmong('?&', before) ? `${BLANKS}&` : BLANKS);
}

/** The word or argument after the one that ends at `end`, unless that is a flag. */
function nextValue(text: string, end: number): Span | null {
  const start = firstNotOf(text, BLANKS, end);
  if (start === end || text.startsWith('--', start)) return null;
  return text[start - 1] === '\0' ? restOfArgument(text, start) : valueAt(text, start);
}

/** The password of `user:password@host`, or a token that stands in place of the user. */
function urlSecret(text: string, scheme: string, start: number): Span | null {
  const userEnd = firstOf(text, `${BLANKS}/:@`, start);
  const user: Span | null = text[userEnd] === '@' && scheme.startsWith('http') ? [start, userEnd] : null;
  const colon = firstOf(text, `${BLANKS}/:`, userEnd);
  if (text[colon] !== ':' || text[firstNotOf(text, '0123456789', colon + 1)] === '/') return user;
  // People leave both / and @ unescaped in a password.
  let at = colon;
  while (at < text.length && !isAmong(`${BLANKS}@`, text[at]) && !text.startsWith('://', at)) at++;
  return text[at] === '@' ? [colon + 1, text.lastIndexOf('@', firstOf(text, `${BLANKS}/`, at))] : user;
}

function secretAt(text: string, word: string, start: number): Span | null {
  const end = start + word.length;
  if (looksLikeToken(word)) return [start, end];
  if (text.startsWith('://', end)) return urlSecret(text, word, end + 3);
  if (namesSecret(word)) return assignedValue(text, [start, end]) ?? (word[0] === '-' ? nextValue(text, end) : null);
  if (word === 'Bearer') return nextValue(text, end);
  if (word === '-u' || word === '--user') {
    const [from, to] = (text[end] === '=' ? valueAt(text, end + 1) : nextValue(text, end)) ?? [0, 0];
    const colon = text.slice(from, to).indexOf(':');
    return colon < 0 ? null : [from + colon + 1, to];
  }
  if (word === 'login') {
    const value = nextValue(text, end);
    return value && /^\w{32,}$/.test(text.slice(...value)) ? value : null;
  }
  return null;
}

/** In order. Arguments are parted by NUL where their bounds are known, and otherwise by spaces. */
export function findSecrets(command: string): Span[] {
  const text = command.slice(0, MAX_SEARCHED);
  const spans: Span[] = [];
  const words = new RegExp(WORD);
  for (let word; (word = words.exec(text));) {
    const span = secretAt(text, word[0], word.index);
    if (!span || span[0] >= span[1]) continue;
    // The user of a URL or of `-u` may itself be a token.
    const skipped = text.slice(words.lastIndex, span[0]).matchAll(WORD);
    for (const { 0: each, index } of skipped) {
      if (looksLikeToken(each)) spans.push([words.lastIndex + index, words.lastIndex + index + each.length]);
    }
    spans.push(span);
    words.lastIndex = span[1];
  }
  return command.length > text.length ? [...spans, [text.length, command.length]] : spans;
}

/** A command, given as one line or as its arguments, as a line that is safe to store. */
export function maskSecrets(command: string | readonly string[]): string {
  const text = [command].flat().join('\0');
  let masked = '';
  let copied = 0;
  for (const [start, end] of findSecrets(text)) {
    masked += text.slice(copied, start) + MASK;
    copied = end;
  }
  // A kept log's secrets are overwritten star for byte.
  return (masked + text.slice(copied)).replaceAll('\0', ' ').replace(/\*{4,}/g, MASK);
}
