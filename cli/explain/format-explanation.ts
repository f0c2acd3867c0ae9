// Chooses what `explain` prints, and in what order: the answer first, and little that does not bear on it.
import { asSubject } from '../../analysis/explain/call-sites.ts';
import { recordAdvice } from '../../analysis/explain/record-advice.ts';
import { groupAlike } from '../../analysis/job/alike.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import type {
  Conclusion,
  DeviceExplanation,
  Explanation,
  LeakExplanation,
  ProcessPinned,
  Saving,
} from '../../db/queries/insights/insights.ts';
import { savingsLead } from '../../db/queries/savings-lead.ts';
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
  return { ...growth, advice: growth.advice.filter((line) => !line.startsWith(`${asSubject(buffer.name)} replaces`)) };
}

/** A log that shows only failures leaves the other sections nothing to add. */
function showsOnlyFailures({ ooms, peak }: DeviceExplanation): boolean {
  return ooms.length > 0 && (!peak || (peak.owners.length === 0 && ooms.some((oom) => oom.liveBytes === peak.bytes)));
}

/** Advice for any program would bury the edit that a saving names. */
function besideSavings<Part extends Conclusion>(part: Part, savings: Saving[], answered: boolean): Part {
  const repeats = (line: string) => savings.some(({ name }) => line.includes(`${name} `) || line.includes(`${name}:`));
  return { ...part, advice: answered ? [] : part.advice.filter((line) => !repeats(line)) };
}

/** What was looked for and not found. The command that records is given once. */
function remarks({ savings, savingsSummary, ooms, peak }: DeviceExplanation, growth: string | false): string {
  const tellsToRecord = [...ooms, peak].some((part) => part?.advice.some((line) => line.includes('memlane record')));
  return [savings.length === 0 && (savingsSummary.checked || !tellsToRecord) && savingsSummary.verdict, growth]
    .flatMap((line) => (line ? paragraph(line) : []))
    .join('\n');
}

function deviceSections(device: DeviceExplanation, pinned: ProcessPinned | undefined, long: boolean): string {
  const { ooms, peak, savings, savingsSummary, hole, heldBack, card } = device;
  const growth = withoutNoise(device);
  const [saves, leaking, failed] = [savings.length > 0, growth.leaks.length > 0, ooms.length > 0];
  const hasAnswer = saves || leaking || failed || hole !== null;
  const most = long ? print.LONG : print.BRIEF;
  const after = (isAnswered: boolean) => (isAnswered && !long ? print.BACKGROUND : most);
  const edits = long ? [] : savings;

  const title = `== ${deviceTitle(device)} ==`;
  const leads = savingsLead(device);
  const isCured = edits.some(({ makesRoom, certain }) => makesRoom && certain);
  const failures = ooms
    .filter((oom) => long || oom === ooms[0] || oom === ooms.at(-1))
    .map((oom) => print.oomSection(besideSavings(oom, edits, isCured), after(leads)));
  if (showsOnlyFailures(device)) return `${title}\n${joinSections(failures)}`;

  const isPlugged = growth.leaks.every((leak) => edits.some(({ name }) => name === leak.name));
  const showsPeak = peak && !peak.repeatsFailure && (long || !failed);
  const showsIdle = savingsSummary.idle.length > 0 && (long || !saves);
  const isMuchPinned = pinned && pinned.bytes + pinned.outOfPoolBytes >= LEAST_PINNED_BYTES;
  const showsPinned = pinned && (long || pinned.leaks.length > 0 || (isMuchPinned && !failed));
  const showsCard = long || ooms[0]?.limit !== 'per-process-limit';
  const noLeak = !leaking && !pinned?.leaks.length && (long || !hasAnswer || growth.steps !== null);
  const leakAdvice = long || !hasAnswer ? growth.advice.filter((line) => line !== recordAdvice()) : [];
  const sections = [
    leads && print.savingsSection(device, most),
    ...failures,
    saves && !leads && print.savingsSection(device, after(true)),
    leaking && print.leakSection(besideSavings(growth, [], isPlugged), after(isPlugged || failed)),
    hole && print.section('Private pool', hole, most),
    showsPeak && print.peakSection(besideSavings(peak, [], hasAnswer && !long), after(hasAnswer)),
    showsIdle && print.idleSection(device, most),
    heldBack && (long || heldBack.matters) && print.heldBackSection(heldBack, most),
    card && showsCard && print.cardSection(card, most),
    showsPinned && print.pinnedSection(pinned, most),
    remarks(device, noLeak && [growth.verdict, ...leakAdvice].join(' ')),
  ];
  return `${title}\n${joinSections(sections.map((one) => one ?? null))}`;
}

/** Ranks are mostly alike: one with each kind of trouble is told in full, or else the fullest, and the rest in a table. */
export function formatExplanation(explanation: Explanation, { all = false, long = false }: Detail = {}): string {
  const devices = explanation.devices.filter((device) => device.peak || device.ooms.length > 0);
  if (devices.length === 0) {
    const pinned = explanation.pinned.map((one) => print.pinnedSection(one, print.LONG));
    return joinSections(['The trace shows no GPU memory in use.', ...pinned]);
  }
  const fullest = devices.reduce((a, b) => ((b.peak?.bytes ?? 0) > (a.peak?.bytes ?? 0) ? b : a));
  const trouble = ({ ooms, growth }: DeviceExplanation) => [ooms[0]?.cause, growth.leaks[0]?.name];
  const kinds = Map.groupBy(devices, (device) => trouble(device).join());
  const oneOfEach = [...kinds.values()].map((alike) => (alike.includes(fullest) ? fullest : alike[0]!));
  const troubled = oneOfEach.filter((device) => trouble(device).some(Boolean));
  const chosen = troubled.length > 0 ? troubled : oneOfEach;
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
  if (rows.length === 1) return joinSections([...sections, paragraph(`Alike: ${rows[0]![0]}. --all explains each.`)]);
  const table = formatTable(rows, { head: ['GPU', 'Peak', 'Out of memory', 'Leak'], right: [1] });
  return joinSections([...sections, `== Every GPU (--all explains each) ==\n${table}`]);
}
