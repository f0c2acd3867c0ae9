import { V1_TABLES } from './schema/v1-tables.ts';
import { V1_VIEWS } from './schema/v1-views.ts';
import { V2_ACTIVITIES } from './schema/v2-activities.ts';
import { V2_CAUSES } from './schema/v2-causes.ts';
import { V2_CHECKSUM } from './schema/v2-checksum.ts';
import { V2_FAILURES } from './schema/v2-failures.ts';
import { V2_CONFIRMATIONS } from './schema/v2-confirmations.ts';
import { V2_HOLDERS } from './schema/v2-holders.ts';
import { V2_JOB } from './schema/v2-job.ts';
import { V2_PEAK_BLOCKS } from './schema/v2-peak-blocks.ts';
import { V2_PROCESSES } from './schema/v2-processes.ts';
import { V2_RECORDINGS } from './schema/v2-recordings.ts';
import { V2_SETTINGS } from './schema/v2-settings.ts';
import { V2_UNSEEN } from './schema/v2-unseen.ts';
import { V2_VERSIONS } from './schema/v2-versions.ts';

/** "MLAN", in the header of every Memlane database. */
export const APPLICATION_ID = 0x4d4c414e;

/** Step N turns version N into N + 1. A released step is never edited: files are checked against its very text. */
export const MIGRATIONS: readonly string[] = [
  V1_TABLES + V1_VIEWS,
  V2_RECORDINGS +
    V2_CAUSES +
    V2_UNSEEN +
    V2_CHECKSUM +
    V2_FAILURES +
    V2_SETTINGS +
    V2_PROCESSES +
    V2_CONFIRMATIONS +
    V2_PEAK_BLOCKS +
    V2_VERSIONS +
    V2_HOLDERS +
    V2_ACTIVITIES +
    V2_JOB,
];

export const SCHEMA_VERSION = MIGRATIONS.length;
