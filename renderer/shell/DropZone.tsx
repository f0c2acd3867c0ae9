import { FileDown } from 'lucide-react';
import { useState, type DragEvent, type ReactNode } from 'react';
import { bridge } from './bridge.ts';

const carriesFiles = (event: DragEvent) => event.dataTransfer.types.includes('Files');

/** The whole window, which opens the files that are dropped on it. */
export function DropZone({ children }: { children: ReactNode }) {
  const [hovering, setHovering] = useState(false);

  function hover(event: DragEvent) {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    setHovering(true);
  }

  function drop(event: DragEvent) {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    setHovering(false);
    void bridge.openDropped([...event.dataTransfer.files]);
  }

  return (
    <div className="shell" onDragEnter={hover} onDragOver={hover} onDrop={drop}>
      {children}
      {hovering && (
        <div className="shell-drop" onDragLeave={() => setHovering(false)}>
          <FileDown size={32} aria-hidden />
          <h2>Drop to open</h2>
          <p className="muted">Several files, or a folder, open as the ranks of one run.</p>
        </div>
      )}
    </div>
  );
}
