"""The variables that load the agent into a program and tell it what to do."""

from __future__ import annotations

import os
from pathlib import Path

from .errors import RunnerError
from .options import Options

PACKAGE = Path(__file__).resolve().parent
LIBRARY = "libmemlane.so"
INJECTIONS = ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH")


def find_library() -> Path:
    # A wheel holds it with the app; the portable folder, beside python/.
    for folder in (PACKAGE.parent / "memlane_app/dist/agent", PACKAGE.parent.parent):
        if (folder / LIBRARY).is_file():
            return folder / LIBRARY
    raise RunnerError(f"{LIBRARY} is missing; copy the whole folder that `memlane agent` writes")


def joined(*parts: str | None) -> str:
    return ":".join(filter(None, parts))


def agent_environment(options: Options, run: str) -> dict[str, str]:
    library = find_library()
    if ":" in str(library):
        raise RunnerError(f"{library.parent}: the agent cannot be loaded from a path with a colon")
    inherited = os.environ.get
    variables = {
        **os.environ,
        "LD_PRELOAD": joined(inherited("LD_PRELOAD"), str(library)),
        "PYTHONPATH": joined(str(PACKAGE.parent / "memlane" / "bootstrap"), inherited("PYTHONPATH")),
        # AddressSanitizer otherwise refuses to start behind a preloaded library.
        "ASAN_OPTIONS": joined("verify_asan_link_order=0", inherited("ASAN_OPTIONS")),
        "MEMLANE_AGENT": str(library),
        "MEMLANE_LOG_DIR": str(options.output.resolve()),
        "MEMLANE_RUN": run,
    }
    for name in INJECTIONS:
        # A profiler around the runner keeps its place, unless --deep needs it.
        if options.deep or LIBRARY in (inherited(name) or LIBRARY):
            variables[name] = str(library)
    if " " in str(library):  # LD_PRELOAD is split at spaces too; the search path is not.
        variables["LD_PRELOAD"] = joined(inherited("LD_PRELOAD"), LIBRARY)
        variables["LD_LIBRARY_PATH"] = joined(inherited("LD_LIBRARY_PATH"), str(library.parent))
    settings = {
        "MEMLANE_DEEP": int(options.deep),
        "MEMLANE_PAUSED": int(options.paused),
        "MEMLANE_START_AFTER_NS": options.start_after,
        "MEMLANE_DURATION_NS": options.duration,
        "MEMLANE_MAX_BYTES": options.max_size,
        "MEMLANE_KEEP_BYTES": options.keep_last,
    }
    for name, value in settings.items():
        # Those of a recording around this one, such as a notebook's, must not reach it.
        variables.pop(name, None)
        if value:
            variables[name] = str(value)
    return variables
