import { afterAll, beforeAll, expect, it } from 'vitest';
import { HOST, type TraceEvent } from '../../analysis/events.ts';
import { only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, extents, record, removeFolders, story } from './harness.ts';

const eventsOf = async (scenario: string) => (await record(scenario)).events;

/** Waits and signals, with each signal named by its place among them. */
function signalling(events: TraceEvent[]): string[] {
  const signals = only(events, 'event-record').map(({ event }) => event);
  const gates = only(events, 'event-wait').map(({ gate }) => gate);
  return only(events, 'event-wait', 'gate-open').map((each) => {
    const signal = each.event === null ? 'unknown' : `signal ${signals.indexOf(each.event)}`;
    return `${each.type === 'gate-open' ? 'ends' : 'wait'} ${gates.indexOf(each.gate)}: ${signal}`;
  });
}

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], "the agent, on the mock driver's rarer features", () => {
  beforeAll(buildAgentAndMock, 600_000);

  it('matches a wait to the first write that satisfies it, earlier or later, unless that was cleared', async () => {
    expect(signalling(await eventsOf('valuesAwaitedFirst'))).toEqual([
      'wait 0: unknown',
      'ends 0: signal 1',
      'wait 1: signal 0',
      'wait 2: unknown',
    ]);
  });

  it.each([
    ['binarySemaphore', 'unknown'],
    ['timelineSemaphore', 'signal 0'],
  ])('follows a %s', async (scenario, second) => {
    expect(signalling(await eventsOf(scenario))).toEqual(['wait 0: unknown', 'ends 0: signal 0', `wait 1: ${second}`]);
  });

  it('gives a green context streams and records of its own, and leaves its memory to the primary', async () => {
    const events = await eventsOf('greenContexts');
    expect(only(events, 'stream').map((each) => [each.context, each.parentContext, each.flavor])).toEqual([
      [2, 1, 'legacy'],
      [2, 1, 'non-blocking'],
      [1, undefined, 'legacy'],
    ]);
    expect(story(events).slice(-3)).toEqual(['event-record #1 context 2', 'destroy context 2', 'work kernel']);
  });

  it("reads a source apart from its copy unless that is in the stream's order", async () => {
    const work = only(await eventsOf('sourceOrders'), 'work');
    expect(work.map((each) => [extents(each).join(), each.startsEarly ?? false, each.hostWaits])).toEqual([
      ['write B 8,read A 8', false, 'nothing'],
      ['read A 8', true, 'nothing'],
      ['write B 8', false, 'nothing'],
      ['read A 16', true, 'completion'],
      ['write B 16', false, 'nothing'],
    ]);
  });

  it('follows the host functions of CUDA 13.2', async () => {
    expect(story(await eventsOf('newerHostFunction'))).toEqual([
      'event-record #1 stream 1',
      'work host-function',
      'host-sync event 1',
      'destroy event 1',
    ]);
  });

  it('takes only a pinned pool on the host for host memory', async () => {
    const events = await eventsOf('poolLocations');
    expect(only(events, 'acquire').map(({ device }) => device)).toEqual([0, 0, HOST, 1]);
    expect(only(events, 'work').map(({ hostWaits }) => hostWaits)).toEqual([
      'nothing',
      'nothing',
      'completion',
      'nothing',
    ]);
  });

  it('makes a launch-order edge wait for what its kernel waits for, and notes that a graph frees', async () => {
    const [exec] = only(await eventsOf('launchOrderEdge'), 'graph-exec');
    expect(exec!.steps.map(({ after }) => after)).toEqual([[], [0], [1], [1], [2, 3]]);
    expect(exec!.freesAtLaunch).toBe(true);
  });

  it('sizes arrays by their elements, and ends them with their context', async () => {
    const events = await eventsOf('arrays');
    expect(only(events, 'array-create').map(({ size }) => size)).toEqual([10 * 20 * 8, 128, 3 * (16 + 4 + 1)]);
    expect(only(events, 'array-destroy').map(({ array }) => array)).toEqual([1, 2, 3]);
  });

  it('tells mappings of one allocation from an import, and says that two at once are not compared', async () => {
    const events = await eventsOf('secondMappings');
    const mappings = only(events, 'acquire');
    expect(mappings.map(({ physical }) => physical === mappings[0]!.physical)).toEqual([true, true, true, false]);
    expect(mappings.map(({ borrowed }) => borrowed ?? false)).toEqual([false, false, false, true]);
    expect(story(events).slice(2, 5)).toEqual(['acquire A', 'note not-checked', 'acquire B']);
  });
});
