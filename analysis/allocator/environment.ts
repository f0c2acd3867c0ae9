// Allocator settings as a line for a shell, and back.
const VARIABLE = 'PYTORCH_CUDA_ALLOC_CONF';
const ASSIGNMENT = /^(?:export\s+)?PYTORCH_(?:CUDA_|HIP_)?ALLOC_CONF=/;

/** A list such as `[256:1,>:4]` would be a pattern and a redirection, and a trace's own settings may hold anything. */
export function asAssignment(conf: string): string {
  return `${VARIABLE}=${/^[\w:,.]*$/.test(conf) ? conf : `'${conf.replaceAll("'", String.raw`'\''`)}'`}`;
}

/** The settings in what a user typed or pasted, with or without the variable and its quotes. */
export function settingsIn(text: string): string {
  return text
    .trim()
    .replace(ASSIGNMENT, '')
    .replace(/^(['"])(.*)\1$/s, '$2')
    .trim();
}
