"""The structs in which CuPy passes arrays to its kernels."""

import struct
import unittest

from probe import launch, words

X, OUT = 0x7F0000000000, 0x7F0000100000
INDEXER = words(24, 24, 0)
SCALAR = struct.pack("f", 2)


def array(address, shape, strides, count=24):
    return struct.pack(f"QQ{2 * len(shape)}q", address, count, *shape, *strides)


def multiply(source, name="cupy_multiply__float16_float_float32"):
    return launch(name, source, SCALAR, array(OUT, [24], [4]), INDEXER).accesses


class Arrays(unittest.TestCase):
    def test_ufunc_has_modes_and_extents(self):
        self.assertEqual(
            multiply(array(X, [24], [2])), [(X, 48, True, "read", "parameter"), (OUT, 96, True, "write", "parameter")]
        )

    def test_ufunc_with_two_outputs(self):
        arrays = [array(address, [24], [4]) for address in (X, OUT, OUT + 512)]
        for name, parameters, modes in (
            ("cupy_modf__float32_float32_float32", arrays, ["read", "write", "write"]),
            ("cupy_frexp__float32_float32_int32", arrays, ["read", "write", "write"]),
            ("cupy_divmod__float_float32_float32_float32", [SCALAR, *arrays], ["read", "write", "write"]),
            ("cupy_add__float32_float32_float32", arrays, ["read", "read", "write"]),
        ):
            self.assertEqual([access[3] for access in launch(name, *parameters, INDEXER).accesses], modes)

    def test_views(self):
        for shape, strides, expected in (
            ([24], [4], (94, False)),
            ([4, 6], [2, 8], (48, True)),
            ([4, 6], [0, 2], (12, True)),
            ([24], [-2], (None, False)),
        ):
            self.assertEqual(multiply(array(X, shape, strides))[0][1:3], expected)

    def test_other_kernels_have_only_their_pointers(self):
        for name in ("my_kernel", "cupy_add_where__float16_float_float32", "cupy_add__float16_float32"):
            accesses = multiply(array(X, [24], [2]), name)
            self.assertEqual({access[1:] for access in accesses}, {(None, False, "unknown", "parameter")})

    def test_a_struct_that_is_no_array_stays_doubtful(self):
        self.assertEqual(multiply(array(X, [24], [2], count=7))[0][4], "struct-word")


unittest.main()
