import { useState } from 'react';
import { LinkButton } from './Button.tsx';

const LONGEST_SHOWN = 80;

/** A kernel's name, which may run to thousands of characters. */
export function LongName({ name }: { name: string }) {
  const [open, setOpen] = useState(false);
  if (name.length <= LONGEST_SHOWN) return <code>{name}</code>;
  return (
    <>
      <code>{open ? name : `${name.slice(0, LONGEST_SHOWN)}…`}</code>{' '}
      <LinkButton aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? 'less' : 'more'}
      </LinkButton>
    </>
  );
}
