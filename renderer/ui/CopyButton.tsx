import { Check, Copy, TriangleAlert, type LucideIcon } from 'lucide-react';
import { useEffect, useState, type ComponentProps } from 'react';
import { Button } from './Button.tsx';
import { toError } from './useQuery.ts';

interface ActionProps extends Pick<ComponentProps<typeof Button>, 'variant' | 'title'> {
  label: string;
  icon?: LucideIcon;
  /** What the button says for a moment after it has worked. */
  done?: string;
  action(): void | Promise<void>;
}

/** A button whose effect is out of sight, so that it has to say how it went. */
export function ActionButton({ label, icon = Copy, done, action, title, variant }: ActionProps) {
  const [outcome, setOutcome] = useState<'done' | Error | null>(null);
  useEffect(() => {
    if (outcome === null) return;
    const timer = setTimeout(() => setOutcome(null), outcome === 'done' ? 1500 : 6000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function run() {
    try {
      await action();
      setOutcome(done ? 'done' : null);
    } catch (thrown) {
      setOutcome(toError(thrown));
    }
  }

  const shown =
    outcome instanceof Error
      ? { icon: TriangleAlert, title: outcome.message, children: 'Failed' }
      : { icon: outcome ? Check : icon, title, children: outcome ? done : label };
  return <Button variant={variant} aria-label={label} aria-live="polite" onClick={run} {...shown} />;
}

export function CopyButton({ text, label = 'Copy', ...rest }: { text: string } & Partial<ActionProps>) {
  return <ActionButton label={label} done="Copied" action={() => navigator.clipboard.writeText(text)} {...rest} />;
}
