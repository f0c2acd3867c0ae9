"""Operator hooks on a real PyTorch. CPU kernels are replaced by ones that report a launch, as a CUDA kernel would."""

import contextlib
import ctypes
import struct
import sys
import threading
import unittest
import warnings
from pathlib import Path

import torch
from probe import MODES, allocate, events, free, launch, library, parse_launch, words

warnings.simplefilter("ignore")

VECTORIZED = (
    "void at::native::vectorized_elementwise_kernel<4, F, std::array<char*, 2ul> >(int, F, std::array<char*, 2ul>)"
)
STRIDED = (
    "void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<F>(I&)::{lambda(int)#1}>(int, L)"
)
FOREACH = (
    "void at::native::(anonymous namespace)::multi_tensor_apply_kernel"
    "<at::native::(anonymous namespace)::TensorListMetadata<2>, F>(M, F)"
)
OTHER = torch.ones(4)
LEFTOVER = OTHER.data_ptr()

launch(VECTORIZED, bytes(4), b"\0", bytes(16))
EVENTS_WITHOUT_HOOKS = events()
library.memlane_probe_hook_operators()
allocate(0, 0)


def at(*tensors):
    return words(*(tensor.data_ptr() for tensor in tensors))


def elementwise(count, *tensors):
    return launch(VECTORIZED, struct.pack("i", count), b"\0", at(*tensors))


@contextlib.contextmanager
def replacing(operator, kernel, result=lambda first, *_, **__: first):
    launches = []

    def run(*arguments, **options):
        launches.append(kernel(*arguments, **options))
        return result(*arguments, **options)

    with torch.library._scoped_library("aten", "IMPL") as overrides:
        overrides.impl(operator, run, "CPU")
        yield launches


def multiply(source, out, kernel=None):
    kernel = kernel or (lambda a, b, *, out: elementwise(out.numel(), out, a))
    with replacing("mul.out", kernel, lambda *_, out: out) as launches:
        torch.mul(source, OTHER[0], out=out)
    return launches[0]


def mock_torch_cuda():
    return ctypes.CDLL(str(Path(library._name).with_name("libtorch_cuda.so")))


class Accesses(unittest.TestCase):
    def test_half_of_a_bucket(self):
        source, bucket = torch.ones(100), torch.ones(200)
        seen = multiply(source, bucket[100:])
        self.assertEqual(seen.operator, "aten::mul")
        self.assertEqual(
            seen.accesses,
            [
                (bucket.data_ptr() + 400, 400, True, "write", "operator"),
                (source.data_ptr(), 400, True, "read", "operator"),
            ],
        )

    def test_extents_of_views(self):
        base = torch.ones(10, 10, dtype=torch.bfloat16)
        for view, size, dense in (
            (base.t(), 200, True),
            (base[:, :5], 190, False),
            (base[0].expand(10, 10), 20, True),
            (base.view(2, 1, 5, 1, 2, 1, 5)[1], 100, True),
            (base.view(torch.int32)[2:4], 40, True),
        ):
            read = multiply(view, torch.ones(view.shape)).accesses[1]
            self.assertEqual(read[:3], (view.data_ptr(), size, dense))

    def test_partial_launch_is_not_dense(self):
        seen = multiply(torch.ones(100), torch.ones(100), lambda a, b, *, out: elementwise(50, out, a))
        self.assertEqual([access[2] for access in seen.accesses], [False, False])

    def test_resized_output_loses_its_extent(self):
        seen = multiply(torch.ones(4), torch.ones(100), lambda a, b, *, out: elementwise(4, out.resize_(4), a))
        self.assertEqual(seen.accesses[0][1:4], (None, False, "write"))

    def test_strided_lambda_counts_its_unused_strides(self):
        source, out = torch.ones(8), torch.ones(8)
        calculator = words(*[LEFTOVER] * 63)
        seen = launch(STRIDED, struct.pack("i", 8), calculator + at(out, source) + bytes(16))
        self.assertEqual(
            seen.accesses,
            [
                (out.data_ptr(), None, False, "write", "parameter"),
                (source.data_ptr(), None, False, "read", "parameter"),
            ],
        )
        self.assertEqual((seen.remarked, seen.unused_words), ([], 63))

    def test_scatter_writes_somewhere_in_its_target(self):
        target, index, values = torch.ones(100), torch.tensor([3]), torch.ones(1)
        unrelated = torch.ones(4)
        kernel = lambda a, _, i, v: launch("scatter", at(a, i, v, unrelated), at(unrelated))  # noqa: E731
        with replacing("scatter_.src", kernel) as launches:
            target.scatter_(0, index, values)
        self.assertEqual(
            [access[1:] for access in launches[0].accesses],
            [
                (400, False, "read-write", "operator"),
                (8, False, "read", "operator"),
                (4, False, "read", "operator"),
            ],
        )
        self.assertEqual(
            launches[0].remarked,
            [
                (unrelated.data_ptr(), "struct-word", "outside-operator"),
                (unrelated.data_ptr(), "parameter", "unexplained"),
            ],
        )

    def test_end_iterator_stray_pointer_and_freed_temporary_are_outside_the_operator(self):
        x, temporary = torch.ones(16), torch.ones(4)

        def kernel(a):
            allocate(temporary.data_ptr(), 16)
            free(temporary.data_ptr())
            return launch("scan", at(a), words(a.data_ptr() + 64), words(LEFTOVER + 8), at(temporary, temporary))

        with replacing("nonzero", kernel) as launches:
            x.nonzero()
        self.assertEqual(launches[0].accesses, [(x.data_ptr(), 64, False, "read", "operator")])
        self.assertEqual([remark for *_, remark in launches[0].remarked], ["outside-operator"] * 4)

    def test_result_of_an_inner_operator(self):
        x, weight, result = torch.ones(2, 3), torch.ones(4, 3), torch.ones(2, 4)

        def kernel(a, b):
            allocate(result.data_ptr(), 32)
            return launch("gemm", at(a, b, result, OTHER))

        with replacing("mm", kernel, lambda *_: result) as launches:
            torch.nn.functional.linear(x, weight)
        self.assertEqual(launches[0].operator, "aten::linear")
        self.assertEqual(
            [access[1:4] for access in launches[0].accesses],
            [(24, True, "read"), (48, True, "read"), (32, True, "write")],
        )

    def test_foreach_counts_only_the_slots_and_chunks_in_use(self):
        chunk, capacity = 65536, 64
        targets, sources = ([torch.ones(size) for size in (chunk + 10, 3 * chunk, 5)] for _ in range(2))

        def kernel(a, b, **_):
            lists = b"".join(at(*tensors).ljust(capacity * 8, b"\0") for tensors in (a, b))
            sizes = words(*(tensor.numel() for tensor in a)).ljust(capacity * 8, b"\0")
            blocks = bytes([0, 1, 1, 2]).ljust(320, b"\0") + struct.pack("4i", 1, 0, 1, 0).ljust(1288, b"\0")
            return launch(FOREACH, lists + sizes + blocks, b"\0", blocks=3)

        with replacing("_foreach_add_.List", kernel, lambda *_, **__: None) as launches:
            torch._foreach_add_(targets, sources)
        expected = [
            access
            for tensors, mode in ((targets, "read-write"), (sources, "read"))
            for access in (
                (tensors[0].data_ptr() + 4 * chunk, 40, True, mode, "operator"),
                (tensors[1].data_ptr(), 8 * chunk, True, mode, "operator"),
            )
        ]
        self.assertEqual(launches[0].accesses, expected)
        self.assertEqual(launches[0].unused_words, 2 * (capacity - 2))

    def test_custom_operator_keeps_what_it_cannot_explain(self):
        launches = []

        @torch.library.custom_op("probe::scale", mutates_args=["out"])
        def scale(x: torch.Tensor, out: torch.Tensor) -> None:
            launches.append(launch("scale", at(x, out, OTHER)))

        torch.ops.probe.scale(torch.ones(4), torch.ones(4))
        self.assertEqual(launches[0].operator, "probe::scale")
        self.assertEqual(
            [access[1:] for access in launches[0].accesses],
            [
                (None, False, "unknown", "operator"),
                (None, False, "read-write", "operator"),
                (None, False, "unknown", "struct-word"),
            ],
        )

    def test_unusual_tensors_pass_through(self):
        with torch._subclasses.FakeTensorMode():
            self.assertEqual((torch.ones(3) * 2).shape, (3,))
        self.assertEqual((torch.eye(3).to_sparse() * 2).sum(), 6)
        self.assertEqual(torch.vmap(torch.sum)(torch.ones(2, 3)).tolist(), [3, 3])
        self.assertEqual((torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]) * 2)[1].sum(), 6)
        lazy = torch._lazy_clone(torch.ones(3))
        lazy.sum()
        self.assertTrue(torch._C._is_cow_tensor(lazy))


class Scopes(unittest.TestCase):
    def test_backward_work_has_its_forward_stack(self):
        x = torch.ones(3, requires_grad=True)
        y, line = x.tanh(), sys._getframe().f_lineno
        loss = y.exp().sum()
        with replacing("tanh_backward", lambda *_: launch("k")) as launches:
            thread = threading.Thread(target=loss.backward)
            thread.start()
            thread.join()
        self.assertEqual(launches[0].operator, "aten::tanh_backward")
        self.assertEqual(launches[0].forward[0][:2], (__file__, line))
        self.assertEqual(launch("k")[:2], ("", []))

    def test_exception_passes_through_backward(self):
        loss = torch.ones(3, requires_grad=True).exp().sum()
        loss.backward()
        with self.assertRaisesRegex(RuntimeError, "second time"):
            loss.backward()
        self.assertEqual(launch("k")[:2], ("", []))

    def test_python_nodes_keep_their_own_names_and_forward_stacks_around_a_nested_pass(self):
        launches = []

        def backward(_, gradient):
            launches.append(launch("k"))
            with torch.enable_grad():
                torch.ones(1, requires_grad=True).exp().backward()
            launches.append(launch("k"))
            return gradient

        methods = {"forward": staticmethod(lambda _, x: x + 1), "backward": staticmethod(backward)}
        names = ["Short", "LongerThanAStringHoldsInPlace"]
        y = torch.ones(1, requires_grad=True)
        for name in names:
            y, line = type(name, (torch.autograd.Function,), methods).apply(y), sys._getframe().f_lineno
        y.backward()
        self.assertEqual([seen.operator for seen in launches], [f"{names[i]}Backward" for i in (1, 1, 0, 0)])
        for seen in launches:
            self.assertIn((__file__, line), [frame[:2] for frame in seen.forward[:2]])

    def test_annotations_become_nested_ranges(self):
        events()
        outer, inner = torch.profiler.record_function("outer"), torch.profiler.record_function("inner")
        for step in (outer.__enter__, inner.__enter__):
            step()
        for scope in (outer, inner):
            scope.__exit__(None, None, None)
        self.assertEqual(events(), ["push outer", "push inner", "pop", "pop"])

    def test_profiler_and_agent_each_see_what_they_need(self):
        source, out = torch.ones(8), torch.ones(8)
        alone = multiply(source, out)
        events()
        with torch.profiler.profile(record_shapes=True) as profile, torch.profiler.record_function("both"):
            self.assertEqual(multiply(source.view(2, 4), out.view(2, 4)), alone)
        self.assertEqual(events(), ["push both", "pop"])
        shapes = {event.name: event.input_shapes for event in profile.events()}
        self.assertEqual([shapes["aten::view"][0], shapes["aten::mul"][0], shapes["both"]], [[8], [2, 4], []])

    def test_any_number_of_other_observers(self):
        class Callback(ctypes.Structure):
            _fields_ = [("hooks", ctypes.c_void_p * 2), ("share", ctypes.c_double), ("scopes", ctypes.c_bool * 16)]

        pytorch = ctypes.CDLL("libtorch_cpu.so")
        source, out = torch.ones(8), torch.ones(8)
        alone, ends = multiply(source, out), []
        on_end = ctypes.CFUNCTYPE(None)(lambda: ends.append(None))
        callback = Callback((None, ctypes.cast(on_end, ctypes.c_void_p)), 1, (True,) * 10)
        for count in range(1, 7):
            handle = pytorch._ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE(callback)
            self.addCleanup(pytorch._ZN2at14removeCallbackEm, ctypes.c_uint64(handle))
            with torch.profiler.record_function("crowded"):
                self.assertEqual(multiply(source, out), alone)
                ends.clear()
                source.neg_()
                self.assertEqual(len(ends), count)
            self.assertEqual(events()[-2:], ["push crowded", "pop"])

    def test_notice_is_given_only_while_operators_are_unseen(self):
        self.assertRegex("".join(EVENTS_WITHOUT_HOOKS), "^note .* no operator name")
        events()
        multiply(torch.ones(8), torch.ones(8))
        self.assertEqual(events(), [])

    def test_views_inner_wrappers_and_plain_host_copies_are_not_observed(self):
        torch.ones(2, 3).permute(1, 0).contiguous().neg()
        observed = [
            name
            for name in ("permute", "contiguous", "clone", "empty_like", "copy_", "neg")
            if library.memlane_probe_has_string(f"aten::{name}".encode())
        ]
        self.assertEqual(observed, ["contiguous", "neg"])

    def test_capture_that_fails_to_begin_hides_no_later_access(self):
        self.assertEqual(mock_torch_cuda().begin_capture(), 1)
        seed = torch.zeros(1, dtype=torch.int64)
        with replacing("fill_.Scalar", lambda tensor, _: elementwise(1, tensor)) as launches:
            seed.fill_(1)
        self.assertEqual(launches[0].accesses, [(seed.data_ptr(), 8, True, "write", "operator")])

    def test_capture_that_fails_to_begin_is_over_in_a_thread_without_python(self):
        inside_and_after = (ctypes.c_bool * 2)()
        mock_torch_cuda().begin_capture_without_python(inside_and_after)
        self.assertEqual(list(inside_and_after), [True, False])

    def test_fill_as_a_capture_begins_is_of_generator_state(self):
        mock = ctypes.CDLL(str(Path(library._name).with_name("libtorch_cuda.so")))
        seed, larger = torch.zeros(1, dtype=torch.int64), torch.zeros(2, dtype=torch.int64)
        launches = []
        for tensor in (seed, larger):
            # As in PyTorch, no Python runs between the capture and the launch.
            def kernel(filled, _):
                layout = struct.pack("6I", 0, 4, 8, 1, 16, 8)
                data = words(filled.numel(), 0, filled.data_ptr())
                mock.launch_in_capture.restype = ctypes.c_char_p
                return mock.launch_in_capture(VECTORIZED.encode(), data, layout, ctypes.c_size_t(3))

            with replacing("fill_.Scalar", kernel) as texts:
                tensor.fill_(1)
            launches.append(parse_launch(texts[0]))
        self.assertEqual(launches[0][2:4], ([], [(seed.data_ptr(), "operator", "generator-state")]))
        self.assertEqual(launches[1][2:4], ([(larger.data_ptr(), 16, True, "write", "operator")], []))

    def test_settings_accumulate_as_in_pytorch(self):
        if not hasattr(torch._C, "_accelerator_setAllocatorSettings"):
            return
        library.memlane_probe_report_settings()
        torch._C._accelerator_setAllocatorSettings("expandable_segments:True, roundup_power2_divisions:[256:1,>:4]")
        with self.assertRaises(ValueError):
            torch._C._accelerator_setAllocatorSettings("max_split_size_mb:1")
        torch._C._accelerator_setAllocatorSettings("max_split_size_mb:64")
        self.assertEqual(
            events()[-2:],
            [
                "settings expandable_segments:True,roundup_power2_divisions:[256:1,>:4]",
                "settings expandable_segments:True,max_split_size_mb:64",
            ],
        )


class SeenOnTheHost(unittest.TestCase):
    def setUp(self):
        self.pinned = torch.ones(16)
        library.memlane_probe_set_in_flight(ctypes.c_uint64(self.pinned.data_ptr()), ctypes.c_uint64(64))
        self.addCleanup(library.memlane_probe_set_in_flight, ctypes.c_uint64(0), ctypes.c_uint64(0))
        # A new kernel brings the observer back for the other tests.
        self.addCleanup(launch, self.id())
        events()

    def seen(self):
        """The first access since the last look, as operator, offset, size, whether it is dense, and mode."""
        lines = [line.split()[1:] for line in events() if line.startswith("host ")]
        return next(
            ((name, int(at), int(size), dense == "1", MODES[int(mode)]) for name, at, size, dense, mode in lines), None
        )

    def test_operators_give_extent_and_mode(self):
        pinned, index = self.pinned, torch.tensor([1])
        for action, expected in [
            (lambda: pinned[4:8].copy_(OTHER), ("aten::copy_", 16, 16, True, "write")),
            (lambda: pinned.fill_(2), ("aten::fill_", 0, 64, True, "write")),
            (lambda: pinned.add_(1), ("aten::add_", 0, 64, True, "read-write")),
            (pinned.sum, ("aten::sum", 0, 64, True, "read")),
            (pinned.clone, ("aten::copy_", 0, 64, True, "read")),
            (pinned[3].item, ("aten::_local_scalar_dense", 12, 4, True, "read")),
            (lambda: pinned[::2] + 1, ("aten::add", 0, 60, False, "read")),
            (lambda: pinned[index], ("aten::index", 0, 64, False, "read")),
        ]:
            action()
            self.assertEqual(self.seen(), expected)

    def test_frequent_operators_keep_their_results_and_exceptions(self):
        counter = torch.ones(1, dtype=torch.complex128)
        self.assertEqual(counter.add_(counter, alpha=2j).item(), 1 + 2j)
        self.assertRaises(RuntimeError, counter.copy_, torch.ones(3))

    def test_views_metadata_and_transfers_are_no_access(self):
        pinned = self.pinned
        pinned.view(4, 4).t()[1:].unsqueeze(0).detach()
        pinned.contiguous().to(torch.float32).resize_(16).numpy()
        torch.zeros_like(pinned), pinned.new_ones(2), OTHER.type_as(pinned), pinned.is_pinned()
        pinned.to("meta", non_blocking=True)
        torch.empty(16, device="meta").copy_(pinned)
        self.assertIsNone(self.seen())

    def test_well_worn_operator_stays_observed_if_it_has_met_pinned_memory(self):
        self.pinned.mean()
        for _ in range(4000):
            OTHER.mean(), OTHER.clone(), OTHER.neg()
        events()
        names = []
        for action in (self.pinned.mean, self.pinned.clone, self.pinned.neg):
            action()
            names.append((self.seen() or [None])[0])
        self.assertEqual(names, ["aten::mean", "aten::copy_", None])


class SteadyState(unittest.TestCase):
    """Last by name, since it has the observer removed."""

    def test_pause_removes_the_observer_until_the_next_launch(self):
        source, out = torch.ones(8), torch.ones(8)
        library.memlane_probe_set_recording(False)
        source.view(8)
        library.memlane_probe_set_recording(True)
        self.assertEqual([multiply(source, out).accesses[0][1] for _ in range(2)], [None, 32])

    def test_repeated_work_is_named_from_its_site(self):
        source, out = torch.ones(8), torch.ones(8)

        def step():
            for _ in range(3000):
                source.view(8)
            return multiply(source, out)

        launches = [step() for _ in range(6)]
        self.assertEqual({seen.operator for seen in launches}, {"aten::mul"})
        self.assertEqual(launches[0].accesses[0][1:], (32, True, "write", "operator"))
        self.assertEqual(launches[-1].accesses[0][1:], (None, False, "write", "parameter"))

        new_site = [multiply(source, out) for _ in range(2)]
        self.assertEqual([seen.operator for seen in new_site], ["", "aten::mul"])
        self.assertEqual(new_site[1].accesses, launches[0].accesses)

    def test_site_that_is_rare_brings_the_observer_back_only_once(self):
        source, out = torch.ones(8), torch.ones(8)
        extents = []
        for _ in range(3):
            for step in range(5):
                for _ in range(3000):
                    source.view(8)
                seen = multiply(source, out)
                if step == 0:
                    extents.append(seen.accesses[0][1])
            multiply(source, out)
        self.assertEqual(extents[1:], [32, None])

    def test_with_a_second_stream_extents_stay_and_names_come_from_sites(self):
        ctypes.CDLL(mock_torch_cuda()._name, ctypes.RTLD_GLOBAL)
        stream = (ctypes.c_int64(0), ctypes.c_int64(3))
        library._ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE(*stream)
        x, weight, result = torch.ones(2, 3), torch.ones(4, 3), torch.ones(2, 4)
        with replacing("mm", lambda a, b: launch("gemm", at(a, b)), lambda *_: result) as launches:
            for _ in range(6):
                for _ in range(3000):
                    x.view(6)
                torch.nn.functional.linear(x, weight)
            for _ in range(2):
                torch.matmul(x, weight.t())
        self.assertEqual([seen.operator for seen in launches], ["aten::linear"] * 6 + ["aten::mm", "aten::matmul"])
        self.assertEqual({tuple(access[1] for access in seen.accesses) for seen in launches}, {(24, 48)})


unittest.main()
