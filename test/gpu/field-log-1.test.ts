// Bugs from public reports, in logs that show no footprints and no host accesses. None may pass in silence.
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { check } from '../../service/check/check.ts';
import { faultsOfCorrectRun, stem, unseenAtMark } from './expectations.ts';

async function replay(name: string) {
  const verdict = await check([path.join(import.meta.dirname, '../fixtures/field-log-1', name)]);
  return { ...verdictJson(verdict), exitCode: verdict.exitCode };
}

/** The error, or else the unseen entry, that names a marked line; and the exit status. */
const SAYS = {
  'dependent_launch_skips_wait.cu': ['kernel-footprints', 0],
  'empty_tail_never_written.py': ['uninitialised-read', 1],
  'graph_uploads_dead_vector.cu': ['pageable-graph-copy', 3],
  'graphs_share_cublas_workspace.py': ['stale-graph-pointer', 1],
  'host_reads_pinned_early.py': ['pinned-in-flight', 0],
  'host_refills_pinned_staging.py': ['pinned-in-flight', 0],
  'ipc_bucket_acknowledged_early.py': ['shared-with-process', 3],
  'kv_page_control_other_page.py': ['unknown-extents', 3],
  'kv_page_reused_during_offload.py': ['unknown-extents', 3],
  'pointer_table_of_temporaries.py': ['pointer-table', 0],
  'shared_graph_pool_output_overwritten.py': ['graph-overwrite', 1],
  'shared_graph_pool_replayed_at_once.py': ['stream-race', 1],
  'step_runs_while_asleep.py': ['use-after-free', 1],
  'tma_descriptor_outlives_clone.py': ['freed-in-struct', 3],
  'unannotated_pool.cu': ['unknown-extents', 3],
  'workspace_overrun_into_neighbour.py': ['kernel-footprints', 0],
};

describe.each(Object.keys(SAYS))('%s', (file) => {
  it('gives an error or an unseen entry at a marked line', async () => {
    const { findings, unseen, exitCode } = await replay(`${stem(file)}.bad`);
    const errors = findings
      .filter(({ severity }) => severity === 'error')
      .map(({ kind, earlier, later }) => ({ kind, sites: [earlier.site, later.site] }));
    const first = unseenAtMark(file, [...errors, ...unseen]);
    expect([first?.kind, exitCode]).toEqual(SAYS[file]);
  });

  it('has a good twin with no error or warning', async () => {
    expect(faultsOfCorrectRun((await replay(`${stem(file)}.good`)).findings)).toEqual([]);
  });
});
