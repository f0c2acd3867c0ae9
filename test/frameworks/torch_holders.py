"""What holds PyTorch's blocks. Tensors on the host stand in for a GPU's."""

import ctypes
import gc
import sys
import threading
import unittest

import probe
import torch

probe.library.memlane_probe_hook_operators()
MIB = 1 << 20


class Record:
    pass


class Program(unittest.TestCase):
    level = 64 * MIB

    def setUp(self):
        gc.collect()
        probe.events()

    def block(self, tensor, size=MIB):
        address = ctypes.c_uint64(tensor.untyped_storage().data_ptr())
        probe.library.memlane_probe_large_block(address, ctypes.c_uint64(size))
        self.addCleanup(probe.library.memlane_probe_large_block, address, ctypes.c_uint64(0))
        return tensor

    def holders(self):
        """Allocates a new peak. Each holder is (place, path, through a graph, the tensor's bytes)."""
        Program.level *= 4
        for size in (Program.level, 0):
            probe.library.memlane_probe_large_block(ctypes.c_uint64(1), ctypes.c_uint64(size))
        found = (event.split("|")[1:] for event in probe.events() if event.startswith("holder|"))
        return [(place, path, graph == "1", int(size)) for place, path, graph, size in found]

    def test_a_view_counts_its_own_elements(self):
        firsts = [self.block(torch.ones(256, 1024))[:, 0]]
        self.assertEqual(self.holders(), [("local", "firsts[…]", False, 1024)])
        del firsts

    def test_garbage(self):
        gc.disable()
        self.addCleanup(gc.enable)
        cycle = Record()
        cycle.scores, cycle.owner = self.block(torch.ones(512, 512), Program.level), cycle
        del cycle
        self.assertEqual(self.holders(), [("cycle", "Record.scores", False, MIB)])

    def test_gradients(self):
        layer = torch.nn.Linear(512, 512, bias=False)
        layer(torch.ones(512)).sum().backward()
        self.block(layer.weight.grad)
        self.assertEqual(self.holders(), [("local", "layer._parameters['weight'].grad", False, MIB)])

    def test_the_tensor_whose_graph_saved_a_block(self):
        weight = torch.ones(512, 512, requires_grad=True)
        unrelated = (weight * 2).sum()
        total = self.block(weight + 1).sin().sum() + 1
        self.assertEqual(self.holders(), [("local", "total", True, -1)])
        del total, unrelated

    @unittest.skipIf(sys.version_info < (3, 12), "only the main thread makes pending calls")
    def test_a_worker_while_the_main_thread_waits(self):
        def work():
            answer = self.block(torch.ones(512, 512))
            found.extend(self.holders())
            del answer

        found = []
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
        self.assertEqual(found, [("local", "answer", False, MIB)])

    def test_torch_function_modes_see_nothing(self):
        calls = []

        class Mode(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                calls.append(function)

        scores = self.block(torch.ones(512, 512))
        with Mode():
            self.assertEqual(self.holders(), [("local", "scores", False, MIB)])
        self.assertEqual(calls, [])
        del scores


unittest.main()
