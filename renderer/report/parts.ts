/** What a report carries besides its page. Each part is gzipped, in base64, in the element whose id is its name. */
export type PartName = 'worker' | 'sqlite' | 'database' | 'insights' | 'comparison';

export function readPart(name: PartName): Response {
  const element = document.getElementById(name);
  if (!element) throw new Error('This report is cut short. Download it again.');
  const text = atob(element.textContent);
  element.remove();
  // Uint8Array.from with a callback takes seconds on 15 MB.
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip')));
}
