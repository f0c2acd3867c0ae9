from __future__ import annotations

import functools
import os
import secrets
import signal
from pathlib import Path

from .child import run_child
from .confirm import run_plan
from .diagnosis import why_no_logs
from .environment import agent_environment
from .errors import RunnerError, warn
from .flight import complete_saved, save_logs
from .options import Options, parse_options
from .racecheck import racecheck_command
from .sidecar import write_sidecars
from .source_folders import SourceFolders
from .undecoded import original_command, restore_environment


def prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RunnerError(f"{folder}: cannot make the log folder: {error.strerror}") from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise RunnerError(f"{folder}: the log folder is not writable")


def complete_logs(folder: Path, run: str) -> None:
    """Nothing that goes wrong here may cost the command's exit status."""
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        # Other ranks' runners may share the folder; the run's token is in the names of this one's logs.
        if not any(folder.glob(f"*-{run}*.mlog")):
            warn(f"nothing was recorded: {why_no_logs()}")
        write_sidecars(list(folder.glob(f"*-{run}*.mlog.lookups")))
        complete_saved(folder, f"*-{run}*.mlog")
        for successor in folder.glob(f"*-{run}*.mlog.next"):
            successor.unlink()
    except (OSError, KeyboardInterrupt) as error:
        warn(f"the logs lack symbols and source lines ({str(error) or 'interrupted'}); --resolve adds them")


def run(options: Options) -> int:
    if options.resolve:
        if not any(options.output.glob("*.mlog")):
            raise RunnerError(f"{options.output}: no agent logs here")
        folders = SourceFolders(options.source)
        write_sidecars(list(options.output.glob("*.mlog.lookups")), folders)
        complete_saved(options.output, "*.mlog")
        folders.report()
        return 0
    token = secrets.token_hex(4)
    prepare_folder(options.output)
    if options.racecheck:
        return run_child(racecheck_command(options, token), os.environ)
    environment = agent_environment(options, token)
    if options.confirm:
        status = run_plan(options.confirm, options, environment, token)
    else:
        save = functools.partial(save_logs, options.output, token) if options.keep_last else None
        status = run_child(options.command, environment, save)
    complete_logs(options.output, token)
    return status


def main(arguments: list[str] | None = None) -> int:
    # Node, which stands between `nohup` and this process, has undone it.
    if os.environ.pop("MEMLANE_NOHUP", None):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    restore_environment()
    try:
        options = parse_options(arguments)
        options.command = original_command(options.command)
        return run(options)
    except (RunnerError, OSError) as error:
        warn(str(error))
        return error.status if isinstance(error, RunnerError) else 2
