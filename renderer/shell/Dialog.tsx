import { useEffect, useId, useRef, type ReactNode } from 'react';
import { Button } from '../ui/Button.tsx';

interface DialogProps {
  title: string;
  /** The main button, which Enter presses. */
  action?: { label: string; disabled?: boolean; run(): void };
  cancelLabel?: string;
  onCancel(): void;
  children: ReactNode;
}

export function Dialog({ title, action, cancelLabel = 'Cancel', onCancel, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => element.current?.showModal(), []);
  return (
    <dialog
      ref={element}
      className="shell-dialog"
      aria-labelledby={titleId}
      onCancel={onCancel}
      // The workspace beneath has shortcuts of its own.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          action?.run();
        }}
      >
        <h2 id={titleId} className="ellipsis">
          {title}
        </h2>
        {children}
        <footer>
          <Button onClick={onCancel}>{cancelLabel}</Button>
          {action && (
            <Button type="submit" variant="primary" disabled={action.disabled}>
              {action.label}
            </Button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

interface OptionProps {
  label: string;
  hint: string;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Option({ label, hint, checked, onChange }: OptionProps) {
  return (
    <label className="shell-option">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{label}</span>
      <small className="muted">{hint}</small>
    </label>
  );
}
