import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import './controls.css';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'plain' | 'primary' | 'quiet';
  icon?: LucideIcon;
}

export function Button({ variant = 'plain', icon: Icon, className = '', children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button button-${variant} ${className}`} {...rest}>
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, keys, ...rest }: ButtonProps & { icon: LucideIcon; label: string; keys?: string }) {
  const title = keys ? `${label} (${keys})` : label;
  return <Button variant="quiet" className="button-icon" aria-label={label} title={title} {...rest} />;
}

export function LinkButton({ className = '', ...rest }: ComponentProps<'button'>) {
  return <button type="button" className={`link ${className}`} {...rest} />;
}
