"""The search of a program's objects names what holds each, and leaves the program as it was."""

import collections
import ctypes
import functools
import gc
import sys
import threading
import time
import types
import unittest
import weakref

import probe

library = ctypes.PyDLL(probe.library._name)
library.memlane_probe_search.restype = ctypes.c_char_p


class Wanted:
    pass


class Plain:
    pass


class Slotted:
    __slots__ = ("other", "value")


def search():
    """Every reference to a Wanted, as (place, path, keeper, function)."""
    lines = library.memlane_probe_search(ctypes.c_void_p(id(Wanted))).decode().splitlines()
    return [tuple(line.split("|")) for line in lines]


def paths():
    return [path for _, path, _, _ in search()]


class Holders(unittest.TestCase):
    def setUp(self):
        gc.collect()

    def test_a_call_that_is_asked_for_without_the_gil_is_made(self):
        calls = []
        call = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(lambda _: calls.append(1) or 0)
        probe.library.memlane_probe_call_later(call)
        for _ in range(3):
            time.sleep(0)
        self.assertEqual(calls, [1])

    def test_variables_of_every_frame(self):
        def inner(argument):
            return search()

        outer = Wanted()
        expected = [("local", "outer", "", "test_variables_of_every_frame"), ("local", "argument", "", "inner")]
        self.assertEqual(inner(outer), expected)

    def test_variable_of_another_thread(self):
        made, done = threading.Event(), threading.Event()

        def work():
            batch = Wanted()
            made.set()
            done.wait()
            return batch

        thread = threading.Thread(target=work)
        thread.start()
        made.wait()
        found = search()
        done.set()
        thread.join()
        self.assertEqual(found, [("local", "batch", "", "work")])

    def test_attributes_and_items(self):
        root = Plain()
        root.cache = {"weights": [Slotted()], "What is my password?": Wanted(), 3: collections.deque([Wanted()])}
        root.cache["weights"][0].value = Wanted()
        self.assertEqual(paths(), ["root.cache[…]", "root.cache[…][…]", "root.cache['weights'][…].value"])

    def test_an_item_that_is_also_an_attribute(self):
        outputs = collections.OrderedDict(logits=Wanted())
        outputs.logits = outputs["logits"]
        self.assertEqual(set(paths()), {"outputs.logits", "outputs['logits']"})

    def test_globals_and_classes(self):
        module = sys.modules["some_library"] = types.ModuleType("some_library")
        module.TABLE = [Wanted()]
        del module
        self.assertEqual(search(), [("global", "some_library.TABLE[…]", "", "")])
        del sys.modules["some_library"].TABLE
        Plain.shared = Wanted()
        self.assertEqual(paths(), ["Plain.shared"])
        del Plain.shared

    def test_closures_and_bound_arguments(self):
        def make(first, sample):
            return lambda: (first, sample)

        hooks = [make(1, Wanted())]
        self.assertEqual([found[:3] for found in search()], [("closure", "sample", "hooks[…]")])
        hooks = functools.partial(print, Wanted())
        self.assertEqual(paths(), ["hooks.args[…]"])
        del hooks

    def test_tracebacks(self):
        def fail():
            scores = Wanted()
            raise ValueError(id(scores))

        errors = []
        try:
            fail()
        except ValueError as error:
            errors.append(error)
        self.assertEqual(search(), [("traceback", "scores", "errors[…]", "fail")])

    def test_generators(self):
        def batches():
            source = Wanted()
            yield 1
            yield source

        loader = batches()
        next(loader)
        self.assertEqual(search(), [("generator", "source", "loader", "batches")])

    def test_cycles_are_found_and_left_alone(self):
        gc.disable()
        self.addCleanup(gc.enable)
        record = Plain()
        record.scores, record.owner = Wanted(), record
        alive = weakref.ref(record)
        del record
        self.assertEqual(search(), [("cycle", "Plain.scores", "", "")])
        self.assertIsNotNone(alive())
        self.assertFalse(gc.isenabled())

    def test_a_cycle_that_native_code_holds_is_no_garbage(self):
        record = Plain()
        record.scores, record.owner = Wanted(), record
        address = ctypes.c_void_p(id(record))
        ctypes.pythonapi.Py_IncRef(address)
        del record
        found = search()
        ctypes.pythonapi.Py_DecRef(address)
        self.assertEqual(found, [("native", "Plain.scores", "", "")])

    def test_no_code_runs_and_no_lifetime_grows(self):
        calls = []

        class Touchy(dict):
            def __getattribute__(self, name):
                calls.append(name)

            def __iter__(self):
                calls.append("iter")

            def __repr__(self):
                calls.append("repr")

        value = Wanted()
        box, alive = Touchy(item=value), weakref.ref(value)
        gc.callbacks.append(calls.append)
        found = library.memlane_probe_search(ctypes.c_void_p(id(Wanted)))
        gc.callbacks.pop()
        del value, box
        self.assertIsNone(alive())
        self.assertIn(b"box['item']", found)
        self.assertEqual(calls, [])
        self.assertTrue(gc.isenabled())


unittest.main()
