import { useState } from 'react';
import { Button } from '../ui/Button.tsx';
import { Prose } from '../ui/Prose.tsx';
import { toError } from '../ui/useQuery.ts';
import { bridge, type RecordRequest } from './bridge.ts';
import { Dialog, Option } from './Dialog.tsx';
import { useWindowState } from './window-state.ts';

const LIMITS = [
  {
    name: 'startAfter',
    label: 'Start after',
    flag: '--start-after',
    example: '90s',
    hint: 'Begins this long after a process first uses CUDA',
  },
  {
    name: 'duration',
    label: 'Duration',
    flag: '--duration',
    example: '10m',
    hint: 'Ends this long after recording begins',
  },
  {
    name: 'maxSize',
    label: 'Largest log',
    flag: '--max-size',
    example: '2G',
    hint: "Ends when a process's log reaches this size",
  },
  {
    name: 'keepLast',
    label: 'Keep last',
    flag: '--keep-last',
    example: '256M',
    hint: "A flight recorder: keeps what is live, and this much of each log's end",
  },
  {
    name: 'ranks',
    label: 'Only ranks',
    flag: '--rank',
    example: '0,4-7',
    hint: 'The finished recording keeps only these ranks',
  },
] as const;

/** Racecheck runs in place of the agent, so none of the agent's options go with it. */
const WITHOUT_AGENT_OPTIONS = { deep: false, paused: false, startAfter: '', duration: '', maxSize: '', keepLast: '' };

export function RecordDialog() {
  const [request, setRequest] = useState(useWindowState.getState().lastRecordRequest);
  const [problem, setProblem] = useState<string>();
  const change = (part: Partial<RecordRequest>) => setRequest((before) => ({ ...before, ...part }));

  async function browse() {
    const folder = await bridge.chooseWorkingFolder();
    if (folder) change({ folder });
  }

  const start = () => bridge.record(request).catch((thrown) => setProblem(toError(thrown).message));

  return (
    <Dialog
      title="Record a command"
      action={{ label: 'Start recording', disabled: !request.command.trim(), run: start }}
      onCancel={() => bridge.showDialog(null)}
    >
      <label className="shell-field">
        Command
        <input
          className="mono"
          placeholder="python train.py --steps 20"
          value={request.command}
          onChange={(event) => change({ command: event.target.value })}
        />
        <small className="muted">It runs unmodified, with no shell. NAME=value before it sets a variable.</small>
      </label>
      <div className="shell-field">
        <label htmlFor="working-folder">Working folder</label>
        <div className="shell-row">
          <input
            id="working-folder"
            className="mono spacer"
            value={request.folder}
            onChange={(event) => change({ folder: event.target.value })}
          />
          <Button onClick={browse}>Browse…</Button>
        </div>
      </div>
      <div className="shell-limits">
        {LIMITS.map(({ name, label, flag, example, hint }) => (
          <label key={name} className="shell-field" title={hint}>
            {label}
            <input
              className="mono"
              placeholder={`such as ${example}`}
              disabled={request.racecheck && name in WITHOUT_AGENT_OPTIONS}
              value={request[name]}
              onChange={(event) => change({ [name]: event.target.value })}
            />
            <small className="muted">{flag}</small>
          </label>
        ))}
      </div>
      <Option
        label="Start paused (--paused)"
        hint="Begins only when the program calls memlane.start()."
        checked={request.paused}
        onChange={(paused) => change({ paused, racecheck: false })}
      />
      <Option
        label="Watch accesses (--deep)"
        hint="Sees what kernels and the host really read and write. Slower, and finds overruns and host races."
        checked={request.deep}
        onChange={(deep) => change({ deep, racecheck: false })}
      />
      <Option
        label="Look for races inside kernels instead (--racecheck)"
        hint="Uses compute-sanitizer's racecheck: far slower, and with no timeline."
        checked={request.racecheck}
        onChange={(racecheck) => change({ racecheck, ...WITHOUT_AGENT_OPTIONS })}
      />
      {problem && (
        <p className="shell-problem" role="alert">
          <Prose text={problem} />
        </p>
      )}
    </Dialog>
  );
}
