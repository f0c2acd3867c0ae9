// How a query's result becomes text, for `memlane sql` and the app.

/** The keys of a row in JSON. A repeated column name gets a suffix, as in `id:2`. */
export function jsonKeys(columns: string[]): string[] {
  const keys = new Set<string>();
  for (const name of columns) {
    let key = name;
    for (let turn = 2; keys.has(key); turn++) key = `${name}:${turn}`;
    keys.add(key);
  }
  return [...keys];
}

/** A spreadsheet would run text that starts like a formula, and shows it as text after an apostrophe. */
export const inertText = (text: string): string => (/^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(text) ? `'${text}` : text);
