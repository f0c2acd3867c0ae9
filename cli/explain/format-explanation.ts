// Chooses what `explain` prints, and in what order: the answer first, and little that does not bear on it.
import { groupAlike } from '../../analysis/job/alike.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import type {
  DeviceExplanation,
  Explanation,
  LeakExplanation,
  ProcessPinned,
} from '../../db/queries/insights/insights.ts';
import { devicesName, deviceTitle, joinSections, paragraph, span } from '../insights/print.ts';
import { formatTable } from '../output.ts';
import * as print from './sections.ts';

const LEAST_PINNED_BYTES = 16 * 2 ** 20;

export interface Detail {
  /** Every GPU, not one of each kind. */
  all?: boolean;
  /** Every section, with longer lists. */
  long?: boolean;
}

/** A buffer that grows is worth advice only if it comes to something beside the peak. */
function withoutNoise({ growth, peak }: DeviceExplanation): LeakExplanation {
  const [buffer] = growth.growingBuffers;
  if (!buffer || buffer.bytes >= print.LEAST_SHARE * (peak?.bytes ?? 0)) return growth;
  return { ...growth, advice: growth.advice.filter((line) => !line.startsWith(`${buffer.name} replaces`)) };
}

/** A log that shows only failures leaves the other sections nothing to add. */
function showsOnlyFailures({ ooms, peak }: DeviceExplanation): boolean {
  return ooms.length > 0 && (!peak || (peak.owners.length === 0 && ooms.some((oom) => oom.liveBytes === peak.bytes)));
}

function deviceSections(device: DeviceExplanation, pinned: ProcessPinned | undefined, long: boolean): string {
  const { ooms, peak, savings, savingsSummary, hole, heldBack, card } = device;
  const most = long ? print.LONG : print.BRIEF;
  const title = `== ${deviceTitle(device)} ==`;
  const isCured = !long && savings.some(({ makesRoom, certain }) => makesRoom && certain);
  const failures = ooms
    .slice(0, long ? undefined : 2)
    .map((oom) => print.oomSection(isCured ? { ...oom, advice: [] } : oom, most));
  if (showsOnlyFailures(device)) return `${title}\n${joinSections(failures)}`;

  const growth = withoutNoise(device);
  const [saves, leaking, failed] = [savings.length > 0, growth.leaks.length > 0, ooms.length > 0];
  const hasAnswer = saves || leaking || failed || hole !== null;
  const showsPeak = peak && !peak.repeatsFailure && (long || !failed);
  // Advice for any program would bury the advice for this one.
  const peakAdvice = hasAnswer && !long ? [] : (peak?.advice ?? []);
  const showsIdle = savingsSummary.idle.length > 0 && (long || !saves);
  const showsPinned =
    pinned && (long || pinned.bytes + pinned.outOfPoolBytes >= LEAST_PINNED_BYTES || pinned.leaks.length > 0);
  const showsCard = long || ooms[0]?.limit !== 'per-process-limit';
  const tellsToRecord = ooms.some(({ advice }) => advice.some((line) => line.includes('memlane record')));
  const remarks = [
    !saves && (savingsSummary.checked || !tellsToRecord) && savingsSummary.verdict,
    !leaking &&
      !pinned?.leaks.length &&
      (long || !hasAnswer || growth.steps !== null) &&
      [growth.verdict, ...(long || !hasAnswer ? growth.advice : [])].join(' '),
  ].flatMap((line) => (line ? paragraph(line) : []));
  const sections = [
    saves && print.savingsSection(device, most),
    ...failures,
    leaking && print.leakSection(growth, most),
    hole && print.section('Private pool', hole, most),
    showsPeak && print.peakSection({ ...peak, advice: peakAdvice }, most),
    showsIdle && print.idleSection(device, most),
    heldBack && print.heldBackSection(heldBack, most),
    card && showsCard && print.cardSection(card, most),
    showsPinned && print.pinnedSection(pinned, most),
    remarks.join('\n'),
  ];
  return `${title}\n${joinSections(sections.map((one) => one ?? null))}`;
}

/** Ranks are mostly alike: the first with each kind of trouble and the fullest are told in full, the rest in a table. */
export function formatExplanation(explanation: Explanation, { all = false, long = false }: Detail = {}): string {
  const devices = explanation.devices.filter((device) => device.peak || device.ooms.length > 0);
  if (devices.length === 0) {
    const pinned = explanation.pinned.map((one) => print.pinnedSection(one, print.LONG));
    return joinSections(['The trace shows no GPU memory in use.', ...pinned]);
  }
  const fullest = devices.reduce((a, b) => ((b.peak?.bytes ?? 0) > (a.peak?.bytes ?? 0) ? b : a));
  const trouble = ({ ooms, growth }: DeviceExplanation) => [ooms[0]?.cause, growth.leaks[0]?.name];
  const kinds = Map.groupBy(devices, (device) => trouble(device).join());
  const chosen = [...kinds.values()].map((alike) => (alike.includes(fullest) ? fullest : alike[0]!));
  const urgency = (device: DeviceExplanation) => 2 * Number(device.ooms.length > 0) + Number(device === fullest);
  const told = all ? devices : chosen.sort((a, b) => urgency(b) - urgency(a));
  const sections = told.map((device) => {
    const isFirst = told.find(({ processId }) => processId === device.processId) === device;
    const pinned = explanation.pinned.find(({ processId }) => isFirst && processId === device.processId);
    return deviceSections(device, pinned, long);
  });
  if (told.length === devices.length) return joinSections(sections);
  const peakOf = ({ peak }: DeviceExplanation) => peak?.bytes ?? null;
  const rows = groupAlike(
    devices,
    (device) => [peakOf(device)],
    (device) => trouble(device).join(),
  ).map((alike) => [
    `${nameProcesses(alike.map(({ process }) => process))}, ${devicesName(alike)}`,
    span(alike.map(peakOf)),
    ...trouble(alike[0]!).map((cell) => cell ?? null),
  ]);
  const table = formatTable(rows, { head: ['GPU', 'Peak', 'Out of memory', 'Leak'], right: [1] });
  return joinSections([...sections, `== Every GPU (--all explains each) ==`, table]);
}
