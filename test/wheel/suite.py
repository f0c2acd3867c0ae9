"""Tests for the plugin to judge. Each name says what should become of it."""

import json
import os
import subprocess
import sys
import unittest

import pytest
from mock_gpu import MIB, Buffer, Stream, race


@pytest.mark.memlane(max_allocated=0)
def test_passes_within_a_budget_before_any_use_of_a_gpu():
    pass


def test_passes_when_ordered():
    buffer, first, second = Buffer(), Stream(), Stream()
    buffer.fill(1, first)
    first.synchronise()
    buffer.fill(2, second)


def test_passes_without_a_gpu():
    assert MIB == 1024**2


def test_passes_with_no_child_of_the_plugin():
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_passes_with_a_killed_child():
    code = "import mock_gpu, os; mock_gpu.Buffer(); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -9


def test_fails_for_a_race():
    race()


def test_passes_after_a_race():
    Buffer().fill(1, Stream())


def test_fails_for_the_same_race_again():
    race()


def test_fails_for_itself_and_a_race():
    race()
    raise ValueError("its own failure")


def test_fails_though_it_skips():
    race()
    pytest.skip()


def test_fails_though_it_raises_skiptest():
    race()
    raise unittest.SkipTest("too late")


def test_fails_for_a_race_before_it_exits():
    race()
    sys.exit(0)


def test_fails_for_a_race_among_mocks(monkeypatch):
    for module, name in ((json, "loads"), (json, "dumps"), (os, "listdir"), (os, "write")):
        monkeypatch.setattr(module, name, lambda *_: None)
    race()


@pytest.mark.xfail(strict=True)
def test_xfails_for_a_known_race():
    race()


class Classic(unittest.TestCase):
    def test_fails_under_unittest(self):
        race()

    def test_fails_for_a_race_though_unittest_skips(self):
        race()
        self.skipTest("too late")

    def test_fails_for_an_assertion_and_a_race(self):
        race()
        self.fail("its own failure")


@pytest.fixture
def racing_setup():
    race()


@pytest.fixture
def racing_teardown():
    yield
    race()


def test_errs_in_setup(racing_setup):
    pass


def test_errs_in_teardown(racing_teardown):
    pass


@pytest.fixture(scope="module")
def shared():
    return Buffer(64 * MIB)


def test_passes_leaving_work_running(shared):
    shared.fill(1, Stream())


def test_fails_on_meeting_that_work(shared):
    shared.fill(2, Stream())


def test_fails_for_a_race_in_a_child():
    subprocess.run([sys.executable, "-c", "import mock_gpu; mock_gpu.race()"], check=True)


def test_fails_for_a_race_in_a_native_child():
    subprocess.run([os.environ["MOCK_PROGRAM"], "race"], check=False)


@pytest.mark.memlane(max_allocated="8MiB")
def test_passes_at_its_budget(shared):
    Buffer(8 * MIB).free()
    Buffer(8 * MIB).free()


@pytest.mark.memlane(max_allocated=8 * MIB)
def test_fails_over_its_budget():
    buffers = [Buffer(4 * MIB), Buffer(5 * MIB)]
    for buffer in buffers:
        buffer.free()


@pytest.mark.memlane(max_allocated="8MiB")
def test_fails_over_its_budget_at_its_last_call():
    Buffer(9 * MIB)


@pytest.mark.memlane(max_allocated="8MiB")
def test_passes_at_its_budget_after_that():
    Buffer(8 * MIB)


@pytest.mark.memlane(max_allocated="8MiB")
def test_passes_at_its_budget_after_both():
    Buffer(8 * MIB).free()


@pytest.mark.memlane(max_allocated="a lot")
def test_fails_for_a_bad_budget():
    pass
