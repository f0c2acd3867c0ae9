"""The agent's walk of Python frames, made without the GIL, against the interpreter's own traceback."""

import asyncio
import os
import sys
import threading
import traceback
import unittest

from probe import frames, library


def both():
    return frames(library.memlane_probe_stack()), traceback.extract_stack()


def defined(source, file):
    scope = {"both": both}
    exec(compile(source, file, "exec"), scope)
    return scope


class Stacks(unittest.TestCase):
    def check(self, pair):
        walked, expected = pair
        self.assertEqual(walked, [(frame.filename, frame.lineno, frame.name) for frame in reversed(expected)])

    def test_lines_of_one_function(self):
        self.check(both())
        self.check(
            both(),
        )

    def test_generators_coroutines_and_comprehensions(self):
        def generate():
            yield both()
            yield from [both() for _ in range(2)]

        async def wait():
            await asyncio.sleep(0)
            return both()

        for pair in (*generate(), asyncio.run(wait())):
            self.check(pair)

    def test_calls_that_the_interpreter_specialises(self):
        class Made:
            def __init__(self):
                self.pair = both()

            def __getitem__(self, key):
                return both()

            @property
            def attribute(self):
                return both()

        for _ in range(200):
            made = Made()
            for pair in (made.pair, made[0], made.attribute, *map(lambda _: both(), [0])):  # noqa: C417
                self.check(pair)

    def test_finaliser_while_a_frame_is_torn_down(self):
        seen = []

        class Finalised:
            def __del__(self):
                seen.append(frames(library.memlane_probe_stack()))

        def hold():
            _ = Finalised()

        hold()
        self.assertEqual(seen[0][0][2], "__del__")
        self.assertIn("test_finaliser_while_a_frame_is_torn_down", [frame[2] for frame in seen[0]])

    def test_recycled_code_objects(self):
        for i in range(600):
            gap, name, file = "\n" * (i % 3), f"f{i % 5}", f"/made/{i % 7}.py"
            scope = defined(f"def {name}():\n{gap}    return both()", file)
            self.check(scope[name]())
            scope.clear()

    def test_recycled_code_objects_beneath_the_same_callee(self):
        def callee():
            return both()

        addresses = set()
        for i in range(200):
            code = compile("\n" * (i % 3) + "callee()", f"/cell/{i % 7}.py", "eval")
            addresses.add(id(code))
            self.check(eval(code, {"callee": callee}))
            del code
        self.assertLess(len(addresses), 100)

    def test_names_of_every_width(self):
        for name in ("é", "模型", "𠀋"):
            self.check(defined(f"def {name}(): return both()", f"/données/{name}.py")[name]())
        self.check(defined("pair = both()", os.fsdecode(b"/raw/\xff.py"))["pair"])

    def test_relative_file_becomes_absolute(self):
        walked, _ = defined("pair = both()", os.path.relpath(__file__))["pair"]
        self.assertEqual(walked[1][0], os.path.realpath(__file__))

    def test_own_hooks_are_left_out(self):
        walked, expected = defined("pair = both()", "/agent/python/memlane/_cupy.py")["pair"]
        self.check((walked, [frame for frame in expected if not frame.filename.endswith("_cupy.py")]))

    def test_deep_stack_keeps_its_innermost_frames(self):
        def descend(depth):
            return descend(depth - 1) if depth else both()

        walked, expected = descend(700)
        self.check((walked, expected[-512:]))
        self.check(both())

    def test_under_a_trace_function(self):
        def trace(*_):
            return trace

        sys.settrace(trace)
        try:
            pair = both()
        finally:
            sys.settrace(None)
        self.check(pair)

    def test_threads(self):
        pairs = []
        threads = [threading.Thread(target=lambda: pairs.extend([both() for _ in range(50)])) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(len(pairs), 200)
        for pair in pairs:
            self.check(pair)


unittest.main()
