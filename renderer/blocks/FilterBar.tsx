import { ListFilter, Search, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { sizesShownAs } from '../../analysis/units.ts';
import { FILTER_INPUT_ID } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceName } from '../state/devices.ts';
import { isFiltering } from '../state/filter.ts';
import { Badge } from '../ui/Badge.tsx';
import { Button, IconButton } from '../ui/Button.tsx';
import { formatBytes } from '../ui/format.ts';
import { toError } from '../ui/useQuery.ts';
import './blocks.css';
import { REGISTRATION_NAMES } from './colouring.ts';

/** A size as the app prints it takes in every block that is printed so. */
function SizeInput({ label, bound }: { label: string; bound: 'minSize' | 'maxSize' }) {
  const { store } = useTrace();
  const bytes = useWorkspace((state) => state.filter[bound]);
  const read = (text: string) => sizesShownAs(text)[bound === 'minSize' ? 'least' : 'most'];
  const [text, setText] = useState(() => {
    if (bytes === undefined) return '';
    return read(formatBytes(bytes)) === bytes ? formatBytes(bytes) : `${bytes} B`;
  });
  const [complaint, setComplaint] = useState<string>();

  function onChange(value: string) {
    let size: number | undefined;
    try {
      size = value.trim() ? read(value) : undefined;
      setComplaint(undefined);
    } catch (thrown) {
      setComplaint(toError(thrown).message);
    }
    setText(value);
    store.getState().setFilter({ [bound]: size });
  }

  return (
    <>
      <input
        aria-label={label}
        aria-invalid={complaint !== undefined}
        title={label}
        placeholder={bound === 'minSize' ? 'from, as 1 MiB' : 'up to'}
        value={text}
        onChange={(event) => onChange(event.target.value)}
      />
      {complaint && <p role="status">{complaint}</p>}
    </>
  );
}

interface ChoicesProps<T> {
  legend: string;
  options: { value: T; label: string }[];
  chosen: T[] | undefined;
  onChange(chosen: T[] | undefined): void;
}

function Choices<T extends string | number>({ legend, options, chosen = [], onChange }: ChoicesProps<T>) {
  function toggle(value: T) {
    const next = chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value];
    onChange(next.length > 0 ? next : undefined);
  }
  if (options.length === 0) return null;
  return (
    <fieldset>
      <legend>{legend}</legend>
      <div className="filter-choices">
        {options.map(({ value, label }) => (
          <label key={value}>
            <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
            {label}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function FilterForm() {
  const { overview, store } = useTrace();
  const filter = useWorkspace((state) => state.filter);
  const { setFilter } = store.getState();
  const streams = overview.lanes.filter((lane) => lane.blocks > 0).map((lane) => lane.stream);
  return (
    <>
      <fieldset>
        <legend>Size</legend>
        <div className="filter-sizes">
          <SizeInput label="Smallest size" bound="minSize" />
          <SizeInput label="Largest size" bound="maxSize" />
        </div>
      </fieldset>
      <Choices
        legend="Only these kinds"
        options={overview.registrations.map((value) => ({ value, label: REGISTRATION_NAMES[value] }))}
        chosen={filter.registrations}
        onChange={(registrations) => setFilter({ registrations })}
      />
      <Choices
        legend="Only these streams"
        options={overview.streams
          .filter(({ id }) => streams.includes(id))
          .map((stream) => ({ value: stream.id, label: `${deviceName(overview, stream)} · ${stream.name}` }))}
        chosen={filter.streams}
        onChange={(streams) => setFilter({ streams })}
      />
    </>
  );
}

/** The filter that the timeline, the flame graph and the table share. */
export function FilterBar({ onEnter, children }: { onEnter?(backwards: boolean): void; children?: ReactNode }) {
  const { store } = useTrace();
  const filter = useWorkspace((state) => state.filter);
  const [open, setOpen] = useState(false);
  const active = [filter.minSize ?? filter.maxSize, filter.registrations, filter.streams].filter(
    (part) => part !== undefined,
  );
  return (
    <>
      <label className="filter-text">
        <Search size={13} aria-hidden />
        <input
          id={FILTER_INPUT_ID}
          type="search"
          aria-label="Search"
          placeholder="Line, operator or size"
          title="A file, function, operator, kernel, range or size, or the word pinned (/)"
          onKeyDown={({ key, shiftKey }) => key === 'Enter' && onEnter?.(shiftKey)}
          spellCheck={false}
          value={filter.stackText ?? ''}
          onChange={(event) => store.getState().setFilter({ stackText: event.target.value || undefined })}
        />
      </label>
      {children}
      <Button variant="quiet" icon={ListFilter} className="filter-button" popoverTarget="filter-form">
        Filter {active.length > 0 && <Badge tone="advice">{active.length}</Badge>}
      </Button>
      <div
        id="filter-form"
        popover="auto"
        role="dialog"
        aria-label="Filter blocks"
        className="filter-form"
        onToggle={(event) => setOpen(event.newState === 'open')}
      >
        {open && <FilterForm />}
      </div>
      {isFiltering(filter) && (
        <IconButton icon={X} label="Clear filter" onClick={() => store.setState({ filter: {} })} />
      )}
    </>
  );
}
