// Replays real recordings of the bugs that hide from a launch's arguments, made with and without --deep.
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { check } from '../../service/check/check.ts';
import {
  DEEP_KINDS,
  faultsOfCorrectRun,
  faultsOfEnding,
  faultsOfHiddenTwin,
  keptRecording,
  stem,
  WORKLOADS,
} from './expectations.ts';

async function replay(name: string, deep: boolean) {
  const verdict = await check([keptRecording(name, deep)]);
  return { ...verdictJson(verdict), exitCode: verdict.exitCode };
}

describe.each([
  ['plain', false],
  ['--deep', true],
])('%s', (_, deep) => {
  it.each(Object.keys(DEEP_KINDS))('%s is found or named, and its good twin raises no alarm', async (file) => {
    expect(faultsOfHiddenTwin(file, await replay(`${stem(file)}.bad`, deep), deep)).toEqual([]);
    expect(faultsOfCorrectRun((await replay(`${stem(file)}.good`, deep)).findings)).toEqual([]);
  });
});

it.each(Object.keys(WORKLOADS))('%s raises no alarm under --deep', async (name) => {
  const { findings, unseen, exitCode, job } = await replay(name, true);
  expect([...faultsOfCorrectRun(findings), ...faultsOfEnding(job)]).toEqual([]);
  expect(unseen.filter(({ remedy }) => remedy.includes('--deep'))).toEqual([]);
  if (/^(?:train|transformers|resnet)/.test(name)) expect(exitCode).toBe(0);
});
