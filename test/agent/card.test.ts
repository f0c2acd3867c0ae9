import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, MOCK, record, removeFolders } from './harness.ts';

const MiB = 2 ** 20;

async function readings(scenario: string, env: Record<string, string> = {}) {
  const { events } = await record(scenario, { env: { LD_LIBRARY_PATH: path.join(MOCK, 'nvml'), ...env } });
  return events.filter((event) => event.type === 'card');
}

describeNeeding(['cuda-headers', 'python'], 'readings of the card', () => {
  beforeAll(buildAgentAndMock);
  afterAll(removeFolders);

  it('follow the context and each new high, with what the program holds', async () => {
    const [context, growth] = await readings('contextReset');
    const card = { usedBytes: 500 * MiB, processBytes: 300 * MiB, otherProcesses: 1 };
    expect(context).toMatchObject({ ...card, occasion: 'context', libraries: [] });
    expect(growth).toMatchObject({ ...card, occasion: 'growth', libraries: [{ name: 'program' }] });
  });

  it("do not guess which process is this one among a host's numbers", async () => {
    const found = await readings('failures', { MOCK_HOST_PIDS: '1' });
    expect(found).toContainEqual(expect.objectContaining({ occasion: 'failure', processBytes: null }));
  });
});
