import type { Owner } from '../../db/queries/insights/insights.ts';
import { Badge } from '../ui/Badge.tsx';
import { formatBytes, formatCount, formatShare } from '../ui/format.ts';
import { ROLES } from '../ui/roles.ts';
import { Bar } from './Bars.tsx';
import { SiteTable, type Column } from './SiteTable.tsx';

const BY_LINE: Column<Owner> = {
  name: 'Memory tab',
  cell: ({ lineBytes }) =>
    lineBytes && (
      <span
        className="muted"
        title="The Memory tab’s figure for this line: with its backward pass and workspaces, without the packages that it calls"
      >
        {formatBytes(lineBytes)}
      </span>
    ),
};

interface OwnersProps {
  heading: string;
  owners: Owner[];
  totalBytes: number;
  /** One colour for every bar, in place of each owner's role's. */
  colour?: string;
}

export function Owners({ heading, owners, totalBytes, colour }: OwnersProps) {
  if (owners.length === 0) return null;
  const bar = ({ role, bytes }: Owner) => (
    <Bar parts={[{ name: ROLES[role].name, colour: colour ?? ROLES[role].colour, bytes }]} scale={owners[0]!.bytes} />
  );
  return (
    <SiteTable
      heading={heading}
      rows={owners}
      remark={({ role, site }) => role === 'backward' && site && <Badge>Backward</Badge>}
      columns={[
        { name: 'Size', kind: 'bar', cell: bar },
        { name: 'Held', cell: (owner) => formatBytes(owner.bytes) },
        ...(owners.some(({ lineBytes }) => lineBytes) ? [BY_LINE] : []),
        { name: 'Share', cell: (owner) => formatShare(owner.bytes, totalBytes) },
        { name: 'Blocks', cell: (owner) => formatCount(owner.blocks) },
      ]}
    />
  );
}
