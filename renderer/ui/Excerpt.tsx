import type { SourceExcerpt } from '../../db/queries/trace-source.ts';
import './code.css';

/** The lines around `line`, without the indentation that they share. */
export function Excerpt({ excerpt, line, context = 2 }: { excerpt: SourceExcerpt; line: number; context?: number }) {
  const lines = excerpt.lines
    .map((text, index) => ({ text, number: excerpt.firstLine + index }))
    .filter(({ number }) => Math.abs(number - line) <= context);
  const indent = Math.min(...lines.map(({ text }) => text.search(/\S/)).filter((column) => column >= 0));
  return (
    <div className="excerpt">
      {lines.map(({ text, number }) => (
        <div key={number} className={number === line ? 'excerpt-line excerpt-blamed' : 'excerpt-line'}>
          <span className="excerpt-number">{number}</span>
          <code title={text.trim()}>{text.slice(indent)}</code>
        </div>
      ))}
    </div>
  );
}
