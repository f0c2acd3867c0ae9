import { useState, type DependencyList } from 'react';
import type { NamedDevice } from '../../db/queries/insights/insights.ts';
import type { DeviceRef } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { sameDevice } from '../state/devices.ts';
import { useQuery, type Query } from '../ui/useQuery.ts';

export const refOf = ({ processId, device }: NamedDevice): DeviceRef => ({ process: processId, device });

/** These answers read the whole trace, so a running recording asks again only once it has ended. */
export function useInsight<T>(load: () => Promise<T>, dependencies: DependencyList): Query<T> {
  const { overview, revision } = useTrace();
  return useQuery(load, [...dependencies, overview.growing ? null : revision]);
}

/** The answer for the workspace's device; none while host memory is chosen. */
export function useChosenGpu<T extends NamedDevice>(devices: T[]): T | undefined {
  const chosen = useWorkspace((state) => state.device);
  return devices.find((device) => chosen && sameDevice(refOf(device), chosen));
}

const remembered = new WeakMap<object, Map<string, unknown>>();

/** State that outlasts a visit to another tab. */
export function useRemembered<T>(key: string, initial: T): [T, (value: T) => void] {
  const { store } = useTrace();
  const [value, setValue] = useState(() => (remembered.get(store)?.get(key) as T | undefined) ?? initial);
  const remember = (next: T) => {
    remembered.set(store, (remembered.get(store) ?? new Map()).set(key, next));
    setValue(next);
  };
  return [value, remember];
}
