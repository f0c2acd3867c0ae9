import { memo, useMemo } from 'react';
import { remoteAnswerers } from '../../db/queries/remote/answer.ts';
import type { Host } from '../host.ts';
import { Workspace } from '../Workspace.tsx';
import { bridge } from './bridge.ts';

const host: Host = {
  openSource: ({ file, line }) => bridge.openInEditor({ file, line }),
  saveImage: bridge.saveImage,
  exportReport: () => void bridge.showDialog('export'),
  pickComparison: () => bridge.pickComparison(),
  closeTrace: () => void bridge.closeTrace(),
  setTheme: (theme) => void bridge.setTheme(theme),
  onCommand: bridge.onCommand,
};

export const TracePage = memo(function TracePage({ id, revision }: { id: number; revision: number }) {
  const answerers = useMemo(() => remoteAnswerers((query) => bridge.query(id, query)), [id]);
  return <Workspace {...answerers} host={host} revision={revision} />;
});
