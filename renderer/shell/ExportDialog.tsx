import { useState } from 'react';
import type { StripOptions } from '../../service/sessions/messages.ts';
import { Dialog, Option } from './Dialog.tsx';

export function ExportDialog({ onExport, onCancel }: { onExport(options: StripOptions): void; onCancel(): void }) {
  const [stripPaths, setStripPaths] = useState(false);
  const [stripSource, setStripSource] = useState(false);
  return (
    <Dialog
      title="Export a report"
      action={{ label: 'Export…', run: () => onExport({ stripPaths, stripSource }) }}
      onCancel={onCancel}
    >
      <p className="muted">
        One HTML file with these same views. It opens in any browser, needs no install and makes no network request.
      </p>
      <Option
        label="Strip paths"
        hint="Removes folders, host names and command lines. File names stay."
        checked={stripPaths}
        onChange={setStripPaths}
      />
      <Option
        label="Strip source text"
        hint="Removes the lines of your code. Line numbers stay."
        checked={stripSource}
        onChange={setStripSource}
      />
    </Dialog>
  );
}
