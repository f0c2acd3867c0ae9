import type { ReactNode } from 'react';
import { createPortal } from 'react-dom';
import './controls.css';

const GAP = 14;

export interface ScreenPoint {
  clientX: number;
  clientY: number;
}

/** Floats beside the pointer, on the side with more room. */
export function Tooltip({ at: { clientX, clientY }, children }: { at: ScreenPoint; children: ReactNode }) {
  const style = {
    ...(clientX < innerWidth * 0.6 ? { left: clientX + GAP } : { right: innerWidth - clientX + GAP }),
    ...(clientY < innerHeight * 0.6 ? { top: clientY + GAP } : { bottom: innerHeight - clientY + GAP }),
  };
  return createPortal(
    <div role="tooltip" className="tooltip" style={style}>
      {children}
    </div>,
    document.body,
  );
}
