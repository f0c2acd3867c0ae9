import { splitAtLineNumber } from './format.ts';

/** Text that is cut short where it has no room, but keeps its line number, which is what tells namesakes apart. */
export function Fitted({ text }: { text: string }) {
  const [start, end] = splitAtLineNumber(text);
  return (
    <span className="fitted">
      <span className="ellipsis">{start}</span>
      {end}
    </span>
  );
}
