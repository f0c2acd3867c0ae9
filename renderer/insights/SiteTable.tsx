import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { CallSite } from '../../db/queries/insights/insights.ts';
import { IconButton } from '../ui/Button.tsx';
import { FrameLink, StackView } from '../ui/StackView.tsx';

const CLASSES = { number: 'number', bar: 'bar-cell', text: 'text-cell' };

export interface Column<Row> {
  name: string;
  /** A `bar` column has no visible heading. */
  kind?: keyof typeof CLASSES;
  cell(row: Row): ReactNode;
}

interface SiteTableProps<Row> {
  heading: string;
  rows: Row[];
  columns: Column<Row>[];
  /** Shown after a site's name. */
  remark?(row: Row): ReactNode;
}

/** Call sites with figures beside them. A row opens to show its stack. */
export function SiteTable<Row extends CallSite>({ heading, rows, ...rest }: SiteTableProps<Row>) {
  return (
    <table className="table site-table">
      <thead>
        <tr>
          <th>{heading}</th>
          {rest.columns.map(({ name, kind = 'number' }) => (
            <th key={name} className={CLASSES[kind]} aria-label={name}>
              {kind === 'bar' ? '' : name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <SiteRow key={`${row.name} ${index}`} row={row} {...rest} />
        ))}
      </tbody>
    </table>
  );
}

function SiteRow<Row extends CallSite>({
  row,
  columns,
  remark,
}: { row: Row } & Omit<SiteTableProps<Row>, 'rows' | 'heading'>) {
  const [open, setOpen] = useState(false);
  const { name, site, stack } = row;
  const detail = site?.line ? (site.source?.trim() ?? site.function) : null;
  return (
    <>
      <tr>
        <td>
          <div className="site">
            <IconButton
              icon={open ? ChevronDown : ChevronRight}
              label={`Stack of ${name}`}
              aria-expanded={open}
              disabled={stack.length === 0}
              onClick={() => setOpen(!open)}
            />
            {site?.line ? (
              <FrameLink frame={site} fitted />
            ) : (
              <span className="ellipsis" title={name}>
                {name}
              </span>
            )}
            {detail && (
              <span className="ellipsis muted mono" title={detail}>
                {detail}
              </span>
            )}
            {remark?.(row)}
          </div>
        </td>
        {columns.map(({ name, kind = 'number', cell }) => (
          <td key={name} className={CLASSES[kind]}>
            {cell(row)}
          </td>
        ))}
      </tr>
      {open && (
        <tr className="site-stack">
          <td colSpan={columns.length + 1}>
            <StackView stack={stack} />
          </td>
        </tr>
      )}
    </>
  );
}
