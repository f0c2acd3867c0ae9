import type { KeyboardEvent, ReactNode } from 'react';
import './controls.css';

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; label: string; badge?: ReactNode }[];
  value: Id;
  onChange(id: Id): void;
  variant?: 'underlined' | 'segmented';
}

export function Tabs<Id extends string>({ label, tabs, value, onChange, variant = 'underlined' }: TabsProps<Id>) {
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const current = tabs.findIndex((tab) => tab.id === value);
    const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const index = (target + tabs.length) % tabs.length;
    onChange(tabs[index]!.id);
    event.currentTarget.querySelectorAll('button')[index]?.focus();
  }

  return (
    <div role="tablist" aria-label={label} className={`tabs tabs-${variant}`} onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-label={tab.label}
          aria-selected={tab.id === value}
          tabIndex={tab.id === value ? 0 : -1}
          onClick={() => onChange(tab.id)}
        >
          {tab.label}
          {tab.badge}
        </button>
      ))}
    </div>
  );
}
