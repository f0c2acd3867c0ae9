import { CircleAlert, CircleCheck, LoaderCircle, X } from 'lucide-react';
import { IconButton } from '../ui/Button.tsx';
import { Prose } from '../ui/Prose.tsx';
import type { NoticeText } from './requests.ts';

const LOOKS = {
  error: { Icon: CircleAlert, className: 'tone-error' },
  ok: { Icon: CircleCheck, className: 'tone-ok' },
  busy: { Icon: LoaderCircle, className: 'tone-advice shell-busy' },
};

export function Notice({ tone, text, onDismiss }: NoticeText & { onDismiss?(): void }) {
  const { Icon, className } = LOOKS[tone];
  return (
    <div className={`shell-notice ${className}`} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon size={16} aria-hidden />
      <p>
        <Prose text={text} />
      </p>
      {onDismiss && <IconButton icon={X} label="Dismiss" onClick={() => onDismiss()} />}
    </div>
  );
}
