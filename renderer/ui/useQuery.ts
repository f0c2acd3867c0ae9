import { useEffect, useMemo, useRef, useState, type DependencyList } from 'react';

export interface Query<T> {
  /** The latest answer, which stays while the next one loads. */
  data: T | undefined;
  error: Error | undefined;
  loading: boolean;
}

export const toError = (thrown: unknown): Error => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/** Runs `load` whenever `dependencies` change. One call runs at a time, and those overtaken meanwhile never start. */
export function useQuery<T>(load: () => Promise<T>, dependencies: DependencyList): Query<T> {
  // eslint-disable-next-line react-hooks/exhaustive-deps, react-hooks/use-memo -- the caller lists the dependencies
  const request = useMemo(() => ({ load }), dependencies);
  const [answer, setAnswer] = useState<{ request?: object; data?: T; error?: Error }>({});
  const queue = useRef(Promise.resolve());

  useEffect(() => {
    let overtaken = false;
    queue.current = queue.current.then(async () => {
      if (overtaken) return;
      try {
        setAnswer({ request, data: await request.load() });
      } catch (thrown) {
        if (!overtaken) setAnswer({ request, error: toError(thrown) });
      }
    });
    return () => {
      overtaken = true;
    };
  }, [request]);

  const loading = answer.request !== request;
  return { data: answer.data, error: loading ? undefined : answer.error, loading };
}
