import type { TraceEvent } from '../../analysis/events.ts';
import { BASE, MAIN, read, Scenario, SIDE, write } from '../analysis/scenario.ts';

export const RACE_SOURCE = `def step(self):
    secret_weights = torch.ones(n)  # confidential
    with torch.cuda.stream(self.secret_stream):
        torch.mul(secret_weights, 2, out=out)
    del secret_weights
    y = torch.full(n, 7)`;

/** An unsafe reuse in one file. `decorate` may change every text of it that a program chooses. */
export function race(file: string, decorate = (text: string) => text): TraceEvent[] {
  const scenario = new Scenario({ source: RACE_SOURCE.split('\n').map(decorate).join('\n') });
  scenario.at(2).alloc(BASE, 1024, { label: decorate('label') });
  scenario.at(4).work(SIDE, [read(BASE)], { name: decorate('reader'), operator: decorate('aten::mul') });
  scenario.at(5).free(BASE);
  scenario.at(6).alloc(BASE);
  scenario.at(6).work(MAIN, [write(BASE)], { name: decorate('writer') });
  scenario.emit({ type: 'range', start: 0, name: decorate('step'), thread: null });
  scenario.emit({ type: 'note', kind: 'notice', text: decorate('a note') });
  scenario.emit({ type: 'device', device: 0, name: decorate('GPU'), totalBytes: null });
  return scenario.events.map((event) => {
    if (event.type === 'frame') return { ...event, file, function: decorate(event.function) };
    if (event.type === 'pool') return { ...event, name: decorate(event.name) };
    return event.type === 'source' ? { ...event, file } : event;
  });
}
