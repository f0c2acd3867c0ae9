import type { ReactNode } from 'react';
import type { NamedDevice } from '../../db/queries/insights/insights.ts';
import { useTrace } from '../state/context.ts';
import { DevicePicker } from '../ui/DevicePicker.tsx';
import { EmptyState } from '../ui/states.tsx';
import { useChosenGpu } from './hooks.ts';

interface GpuPageProps<T> {
  devices: T[];
  children(device: T): ReactNode;
}

/** Shows the answer for the workspace's device, under a picker where there is a choice. */
export function GpuPage<T extends NamedDevice>({ devices, children }: GpuPageProps<T>) {
  const { overview } = useTrace();
  const device = useChosenGpu(devices);
  const reason = devices.length > 0 ? 'Choose a GPU above.' : 'This trace shows no GPU memory.';
  return (
    <div className="page">
      {overview.devices.length > 1 && (
        <div className="insight-controls">
          <DevicePicker />
        </div>
      )}
      {device ? children(device) : <EmptyState title="This view is about GPU memory" reason={reason} />}
    </div>
  );
}
