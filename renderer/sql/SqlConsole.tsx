import { Play, Square } from 'lucide-react';
import { memo } from 'react';
import type { SqlResult } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { Button, LinkButton } from '../ui/Button.tsx';
import { CopyButton } from '../ui/CopyButton.tsx';
import { formatCount, plural } from '../ui/format.ts';
import { EmptyState, ErrorState, Loading } from '../ui/states.tsx';
import { useConsole } from './console-store.ts';
import { toCsv, toJson } from './copied-text.ts';
import { EXAMPLES } from './examples.ts';
import './sql.css';

function Cell({ type, value }: { type: SqlResult['links'][number]; value: SqlResult['rows'][number][number] }) {
  const { store } = useTrace();
  if (value === null) return <td className="sql-null">null</td>;
  if (typeof value === 'string') return <td>{value}</td>;
  return (
    <td className="number">
      {type ? <LinkButton onClick={() => store.getState().select({ type, id: value })}>{value}</LinkButton> : value}
    </td>
  );
}

const ResultTable = memo(function ResultTable({ result: { columns, links, rows } }: { result: SqlResult }) {
  if (rows.length === 0) return <EmptyState title="No rows" reason="Nothing in this trace matches the query." />;
  return (
    <div className="sql-result" tabIndex={0}>
      <table className="table" aria-label="Query result">
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index} className={rows.some((row) => typeof row[index] === 'number') ? 'number' : undefined}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {row.map((value, at) => (
                <Cell key={at} type={links[at] ?? null} value={value} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
});

function Reference() {
  const { schema, kept, open, run } = useConsole();
  function runExample(text: string) {
    open({ text, outcome: {} });
    void run();
  }
  return (
    <nav className="sql-reference" aria-label="Examples and views">
      <h3>Examples</h3>
      {EXAMPLES.map(({ name, query }) => (
        <LinkButton key={name} onClick={() => runExample(query)}>
          {name}
        </LinkButton>
      ))}
      {kept.length > 0 && <h3>Your queries</h3>}
      {kept.map((sheet) => (
        <LinkButton key={sheet.text} title={sheet.text} onClick={() => open(sheet)}>
          <code className="ellipsis">{sheet.text}</code>
        </LinkButton>
      ))}
      <h3>Views</h3>
      {schema.error && <p className="muted">{schema.error.message}</p>}
      {schema.result?.rows.map(([name, columns]) => (
        <details key={name} open={name === 'blocks'}>
          <summary className="mono">{name}</summary>
          <p className="mono muted">{columns}</p>
        </details>
      ))}
    </nav>
  );
}

export function SqlConsole() {
  const { overview } = useTrace();
  const { text, outcome, type, run, stop } = useConsole();
  const { result, error, running } = outcome;
  return (
    <div className="sql">
      <Reference />
      <div className="sql-main">
        <textarea
          aria-label="SQL query"
          className="mono"
          rows={7}
          spellCheck={false}
          value={text}
          onChange={(event) => type(event.target.value)}
          onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run()}
        />
        <div className="toolbar">
          <Button variant="primary" icon={Play} title="Ctrl+Enter" disabled={!text.trim()} onClick={run}>
            Run
          </Button>
          {running && (
            <Button icon={Square} onClick={stop}>
              Stop
            </Button>
          )}
          <span className="muted" role="status">
            {result &&
              (result.truncated
                ? `The first ${formatCount(result.rows.length)} rows`
                : plural(result.rows.length, 'row'))}
            {overview.omitted.length > 0 && ' (this reduced copy holds only part of the trace)'}
          </span>
          <span className="spacer" />
          {result && (
            <>
              <CopyButton variant="quiet" label="Copy CSV" text={toCsv(result)} />
              <CopyButton variant="quiet" label="Copy JSON" text={toJson(result)} />
            </>
          )}
        </div>
        {error ? (
          <ErrorState title="The query failed" error={error} />
        ) : running ? (
          <Loading label="Running…" />
        ) : result ? (
          <ResultTable result={result} />
        ) : (
          <EmptyState
            title="Ask the trace anything"
            reason="Run a read-only SQLite query with Ctrl+Enter. The id of a block or an operation links to its details."
          />
        )}
      </div>
    </div>
  );
}
