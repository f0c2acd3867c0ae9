"""`pytest --memlane`. Every pytest in the environment imports this, so all but the options waits for the flag."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

import pytest

MARKER = (
    "memlane(max_allocated): under --memlane, fail the test if it raises a GPU's allocated memory by more than this, "
    "such as '512MiB'"
)
# Options under which pytest runs no test.
ONLY_LISTING = (
    "help",
    "version",
    "markers",
    "collectonly",
    "showfixtures",
    "show_fixtures_per_test",
    "setupplan",
    "cacheshow",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("memlane", "GPU races and memory budgets").addoption
    add("--memlane", action="store_true", help="record the GPU, and fail each test in which a race happens")
    add("--memlane-deep", action="store_true", help="the same, also watching what kernels and the host really access")
    add("--memlane-allow-partial", action="store_true", help="pass in spite of open questions and cut-short logs")
    add(
        "--memlane-suppressions",
        metavar="FILE",
        action="append",
        default=[],
        help="accept the findings and open questions that this file names; may be repeated",
    )
    add("--memlane-logs", metavar="DIR", help="keep the logs here (default: a temporary folder, kept after a finding)")


def is_wanted(options: argparse.Namespace) -> bool:
    runs_tests = not any(getattr(options, name, False) for name in ONLY_LISTING)
    return runs_tests and bool(options.memlane or options.memlane_deep)


# Outermost, so that it comes before any conftest.py can use the GPU, and before output is captured.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    if is_wanted(early_config.known_args_namespace):
        if pytest.version_tuple < (8,):
            raise pytest.UsageError("--memlane needs pytest 8 or later")
        from .plugin import Plugin
        from .recording import begin_recording

        plugin = Plugin(begin_recording(early_config))
        early_config.pluginmanager.register(plugin, "memlane-checks")
        # Unlike pytest_unconfigure, this also follows a usage error or a broken conftest.py.
        early_config.add_cleanup(plugin.close)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER)
    if is_wanted(config.option) and not config.pluginmanager.has_plugin("memlane-checks"):
        raise pytest.UsageError("--memlane came too late to record: give it on the command line or in addopts")
