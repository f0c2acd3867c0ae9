// Replays what the agent recorded on a real GPU.
import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { check } from '../../service/check/check.ts';
import { HOST } from '../../analysis/events.ts';
import { memlane } from '../support/cli.ts';
import { temporaryFolder } from '../support/traces.ts';
import {
  faultsOfBadTwin,
  faultsOfCorrectRun,
  faultsOfEnding,
  keptRecording,
  KINDS,
  observed,
  plantedFinding,
  printedCounters,
  stem,
  WORKLOADS,
} from './expectations.ts';

async function replay(name: string) {
  const verdict = await check([keptRecording(name)]);
  const output = readFileSync(path.join(keptRecording(name), 'output.txt'), 'utf8');
  return { ...verdictJson(verdict), exitCode: verdict.exitCode, overview: verdict.overview, output };
}

const WAIT_FOR_DEFAULT = 'torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())';

/** Lines that the conformance suite added on the GPU, where each cured the corruption. */
const CURES = {
  'cleanup_in_flight.cu': 'cudaStreamSynchronize(compute);',
  'cupy_pool.py': 'owner.wait_event(side.record())',
  'jax_lends_to_side_stream.py': 'metrics.synchronize()',
  'per_thread_streams.cu': 'cudaStreamSynchronize(cudaStreamPerThread);',
  'pinned_pool_reuse.cu': 'cudaStreamSynchronize(s);',
  'torch_collective_unawaited.py': 'work.wait()',
  'torch_expandable_backward.py': 'x.record_stream(torch.cuda.current_stream())',
  'torch_missing_wait.py': 'torch.cuda.current_stream().wait_stream(left)',
  'torch_offload.py': 'weights.record_stream(torch.cuda.current_stream())',
  'torch_prefetch.py': 'batch.record_stream(torch.cuda.current_stream())',
  'torch_side_writer.py': WAIT_FOR_DEFAULT,
  'transformers_offloaded_cache.py': WAIT_FOR_DEFAULT,
};

/** Correct programs whose recordings cannot show that they are. Every other one exits 0. */
const LEAVE_QUESTIONS = `cub_reader_event_overwritten cuda_libraries cupy_worker_thread cupyx_three_analyses
  end_pointers_touch_neighbours flex_attention_masked_cache forked_graph_updates halo_exchange
  interleaved_view_writers mapped_completion_flag operator_mix ping_pong_frames shared_weights_two_streams
  sorted_shards threads_share_chunks triton_optional_statistics`.split(/\s+/);

describe.each(Object.keys(KINDS))('%s', (file) => {
  it(`gives one ${KINDS[file]} at the marked lines`, async () => {
    const { findings } = await replay(`${stem(file)}.bad`);
    expect(faultsOfBadTwin(file, findings)).toEqual([]);
    if (file in CURES) expect(plantedFinding(file, findings).edit.code).toBe(CURES[file]);
  });

  it('has a good twin that raises no alarm', async () => {
    const { findings, output, exitCode } = await replay(`${stem(file)}.good`);
    expect([observed(output), ...faultsOfCorrectRun(findings, file)]).toEqual(['intact']);
    expect(exitCode).toBe(LEAVE_QUESTIONS.includes(stem(file)) ? 3 : 0);
  });
});

describe.each(Object.keys(WORKLOADS))('%s', (name) => {
  it('raises no alarm', async () => {
    const { findings, exitCode, unseen, job } = await replay(name);
    expect([...faultsOfCorrectRun(findings), ...faultsOfEnding(job)]).toEqual([]);
    expect(exitCode).toBe(LEAVE_QUESTIONS.includes(name) ? 3 : 0);
    const aboutWork = unseen.filter(({ kind }) => kind !== 'unknown-world-size');
    if (/^(?:train|transformers|timm|resnet)/.test(name)) expect(aboutWork.length).toBeLessThanOrEqual(3);
  });
});

// Under cudaMallocAsync PyTorch prints the driver's own counters.
const COUNTED = Object.keys(WORKLOADS).filter((name) => name.startsWith('train.') && name !== 'train.async');

it.each(COUNTED)("%s gives PyTorch's own counters", async (name) => {
  const { overview, output } = await replay(name);
  const { allocations, peaks } = overview.devices.find(({ device }) => device !== HOST);
  expect({
    allocations,
    peakRequestedBytes: peaks.requested.bytes,
    peakAllocatedBytes: peaks.allocated.bytes,
    peakReservedBytes: peaks.reserved.bytes,
  }).toEqual(printedCounters(output));
});

it.each(['cuda_libraries', 'end_pointers_touch_neighbours', 'pool_temp_buffer.bad', 'dangling_pointer.bad'])(
  '%s gives the same kinds of finding without its symbols',
  async (name) => {
    const folder = temporaryFolder();
    cpSync(keptRecording(name), folder, { recursive: true, filter: (file) => !file.includes('.symbols') });
    const kinds = ({ findings }) => findings.map(({ kind, severity }) => [kind, severity]);
    expect(kinds(await check([folder]))).toEqual(kinds(await replay(name)));
  },
);

it('counts an array, and memory that is mapped twice once', async () => {
  const { overview, output } = await replay('arrays_and_second_mappings');
  expect(output).toContain(`held=${overview.devices[0].peaks.allocated.bytes}\n`);
});

it.each(['nccl_through_ctypes', 'torch_nonblocking_exchange_unawaited.good'])(
  '%s leaves no call unread',
  async (name) => {
    expect((await replay(name)).unseen.map(({ kind }) => kind)).not.toContain('unread-call');
  },
);

it.each(['jax.bfc', 'jax_streams_tour'])("%s gives XLA's own counters", async (name) => {
  const { overview, output } = await replay(name);
  const { allocations, peaks } = overview.devices.find(({ device }) => device !== HOST);
  const counter = (key: string) => Number(output.split(`'${key}': `)[1].split(',')[0]);
  expect([allocations, peaks.allocated.bytes]).toEqual([counter('num_allocs'), counter('peak_bytes_in_use')]);
});

it("explains JAX's peak by its autotuner, whose loop is no step", () => {
  const { stdout } = memlane('explain', keptRecording('jax.bfc'));
  expect(stdout).toMatch(/XLA's autotuner holds [\d.]+ MiB/);
  expect(stdout).not.toContain('each a visit to xla::autotune');
});

it('opens a torchrun recording as two ranks', async () => {
  const { overview } = await replay('two_ranks');
  expect(overview.processes.map(({ rank }) => rank)).toEqual([0, 1]);
});
