from __future__ import annotations

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from .errors import RunnerError

NANOSECONDS = {"ms": 10**6, "": 10**9, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
# As everywhere in Memlane, GB is decimal; GiB and a bare G are binary.
BYTES = {
    prefix + suffix: base**power
    for power, prefix in enumerate(["", *"kmgt"])
    for suffix, base in (("", 1024), ("ib", 1024), ("b", 1000))
    if prefix or suffix != "ib"
}
# Two chunks.
LEAST_KEPT = 10**6


@dataclass
class Options:
    output: Path
    command: list[str] = field(default_factory=list)
    deep: bool = False
    racecheck: bool = False
    confirm: Path | None = None
    resolve: bool = False
    source: list[Path] = field(default_factory=list)
    paused: bool = False
    start_after: int | None = None
    duration: int | None = None
    max_size: int | None = None
    keep_last: int | None = None


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RunnerError(message)


def quantity(text: str, units: dict[str, int], example: str) -> int:
    match = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*([a-z]*)", text.strip().lower())
    if not match or match[2] not in units or float(match[1]) * units[match[2]] >= 2**62:
        raise argparse.ArgumentTypeError(f"{text!r} is not {example}")
    return int(float(match[1]) * units[match[2]] + 0.5)


def nanoseconds(text: str) -> int:
    return quantity(text, NANOSECONDS, "a time such as 90, 500ms, 10m or 2h")


def size(text: str) -> int:
    return quantity(text, BYTES, "a size such as 500M or 2G")


def named_path(text: str) -> Path:
    # Path("") is the working folder, which an unset variable must not come to mean.
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def folder(text: str) -> Path:
    if not named_path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text)


def parse_options(arguments: list[str] | None) -> Options:
    parser = Parser(
        prog="memlane-run",
        usage="%(prog)s -o LOGDIR [options] -- COMMAND...",
        description="Runs COMMAND under the Memlane agent. Each process that uses CUDA leaves a log in LOGDIR.",
    )
    add = parser.add_argument
    add("-o", "--output", metavar="LOGDIR", type=named_path, required=True, help="the folder for the logs")
    add("--deep", action="store_true", help="also watch what kernels and the host really access; slower")
    add("--racecheck", action="store_true", help="run compute-sanitizer's racecheck in place of the agent")
    add("--confirm", metavar="PLAN", type=named_path, help="make findings happen; `memlane confirm --plan` writes PLAN")
    add("--start-after", metavar="TIME", type=nanoseconds, help="begin this long after a process first uses CUDA")
    add("--duration", metavar="TIME", type=nanoseconds, help="end this long after recording begins")
    add("--max-size", metavar="SIZE", type=size, help="end when a process's log reaches this size")
    add("--keep-last", metavar="SIZE", type=size, help="keep only what is live and this much of each log's end")
    add("--paused", action="store_true", help="begin only when the program calls memlane.start()")
    add("--resolve", action="store_true", help="run nothing; add symbols and source lines to a killed run's logs")
    add(
        "--source",
        metavar="DIR",
        type=folder,
        action="append",
        default=[],
        help="with --resolve, quote source from here and not from the run's working folder; may be repeated",
    )
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = Options(**vars(parser.parse_args(arguments)))
    if options.command[:1] == ["--"]:
        del options.command[0]
    if bool(options.command) == options.resolve:
        parser.error("--resolve takes no command" if options.resolve else "no command to run; put it after --")
    if options.command[:1] == [""]:
        parser.error("the command's name is empty")
    if options.source and not options.resolve:
        parser.error("--source is for --resolve")
    if options.duration == 0 or options.max_size == 0:
        parser.error("--duration and --max-size have to be more than 0")
    if options.keep_last is not None and options.keep_last < LEAST_KEPT:
        parser.error("--keep-last has to be at least 1MB")
    if options.keep_last and (options.max_size or options.racecheck or options.confirm):
        parser.error("--keep-last cannot be combined with --max-size, --racecheck or --confirm")
    if options.racecheck and options.deep:
        parser.error("--racecheck runs in place of the agent, so it cannot be --deep")
    if options.racecheck and (options.paused or options.start_after or options.duration or options.max_size):
        parser.error("--racecheck cannot be paused or limited")
    if options.confirm and (options.deep or options.racecheck or options.resolve):
        parser.error("--confirm cannot be combined with --deep, --racecheck or --resolve")
    return options
