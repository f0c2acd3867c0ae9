// With limits this small, every program is checked through the indexes that only crowded blocks otherwise need.
import { vi } from 'vitest';
import './random-programs.test.ts';
import './rules.test.ts';
import './footprints.test.ts';
import './edits.test.ts';

vi.mock('../../analysis/hazards/crowding.ts', () => ({
  CROWDING: { mostListed: 0, mostPerTimeline: 1, mostTimelines: 32 },
}));
