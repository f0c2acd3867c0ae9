// nvFuser writes its own kernels, so a race in one is told in terms of the fusion that it came from.
import { basename } from 'node:path/win32';
import type { Frame, SanitizerEvent } from '../../../analysis/events.ts';

/** Its scheduler, then the ids of its fusion, shapes, runtime and segment. `static_fusion_count` leaves one number. */
const KERNEL = /\bnvfuser_(?:([a-z_]{1,40})_f(\d{1,9})_c\d{1,9}_r\d{1,9}_g(\d{1,9})|\d{1,9})\b/;

/** The text report gives no folders, so nvFuser's own frames are known by their functions. */
const isNvfusers = ({ file, function: name }: Frame): boolean =>
  basename(file) === '__init__.py' && /execute|validate/.test(name);

/** Undefined for any other kernel. Both lists are innermost first. */
export function nvfuserWords(deviceFrames: Frame[], hostFrames: Frame[]): SanitizerEvent['words'] {
  const kernel = deviceFrames.flatMap((frame) => [frame.function, frame.file]).find((name) => KERNEL.test(name));
  if (kernel === undefined) return undefined;
  const [name, scheduler, id, segment] = KERNEL.exec(kernel)!;
  const caller = hostFrames.find((frame) => frame.language === 'python' && frame.line && !isNvfusers(frame));
  const numbered = id === undefined ? 'a fusion' : `fusion ${id}`;
  const fusion = caller ? `the fusion that ${basename(caller.file)}:${caller.line} runs` : numbered;
  const isManual = scheduler === 'none';
  const origin = isManual
    ? `${fusion}, from its manual schedule`
    : scheduler
      ? `segment ${segment} of ${fusion}, with its ${scheduler} scheduler`
      : fusion;
  const fix = [
    isManual
      ? 'Change the schedule: load the tensor with `LoadStoreOpType.set` in place of `cp_async`, or keep it out of shared memory.'
      : 'The fault is in generated code: run these operators outside the fusion, and report it to nvFuser with `fd.repro_script_for(inputs)`.',
    deviceFrames[0]?.line
      ? '`NVFUSER_DUMP=cuda_to_file` writes the kernel out.'
      : 'For lines, set `NVFUSER_ENABLE=kernel_lineinfo` and `NVFUSER_DUMP=cuda_to_file`.',
    ...(caller ? [] : ['For the line that runs the fusion, give compute-sanitizer `--racecheck-report hazard`.']),
  ];
  return {
    message: `Two threads of one block race on shared memory in ${name}, which nvFuser made for ${origin}.`,
    fix: fix.join(' '),
  };
}
