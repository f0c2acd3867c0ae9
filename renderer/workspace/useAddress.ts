import { useEffect, useEffectEvent } from 'react';
import { readAddress, writeAddress } from '../state/address.ts';
import { useTrace } from '../state/context.ts';

/** Browsers refuse an address that changes many times a second. */
const WRITE_EVERY_MS = 350;

function setFragment(hash: string): void {
  const address = Object.assign(new URL(location.href), { hash });
  if (address.href !== location.href) history.replaceState(null, '', address);
}

/** Keeps the view in the page's address, and follows an address that the user pastes. */
export function useAddress(): void {
  const trace = useTrace();
  const { store } = trace;
  const read = useEffectEvent(() => readAddress(location.hash, trace));
  useEffect(() => {
    let timer: number | undefined;
    let written = writeAddress(store.getState());
    function write() {
      timer = undefined;
      const fragment = writeAddress(store.getState());
      if (fragment !== written) setFragment((written = fragment));
    }
    const unsubscribe = store.subscribe(() => (timer ??= window.setTimeout(write, WRITE_EVERY_MS)));
    const listening = new AbortController();
    addEventListener('hashchange', () => read(), listening);
    addEventListener('beforeunload', write, listening);
    return () => {
      unsubscribe();
      listening.abort();
      clearTimeout(timer);
      // The next trace in this window starts afresh.
      setFragment('');
    };
  }, [store]);
}
