"""Correct cupyx.scipy work: sparse, FFT and image filters read one frame at once while the next frame uploads."""
import cupy as cp
import cupyx
import numpy as np
from cupyx.scipy import fft, ndimage, sparse

SIDE, FRAMES = 512, 6
host = cupyx.empty_pinned((FRAMES, SIDE, SIDE), np.float32)
host[:] = np.arange(1, FRAMES + 1).reshape(-1, 1, 1)
slots = [cp.empty((SIDE, SIDE), cp.float32) for _ in range(2)]
results = cp.zeros((FRAMES, 3), cp.float32)
nodes = cp.arange(SIDE * SIDE, dtype=cp.int32)
row_starts = cp.arange(SIDE * SIDE + 1, dtype=cp.int32)
rotation = sparse.csr_matrix(
    (cp.ones(nodes.size, cp.float32), (nodes + 1) % nodes.size, row_starts), shape=(nodes.size, nodes.size)
)
cp.cuda.Device().synchronize()


def rotated(frame: cp.ndarray) -> cp.ndarray:
    return rotation @ frame.ravel()


def round_trip(frame: cp.ndarray) -> cp.ndarray:
    return fft.irfft2(fft.rfft2(frame), s=frame.shape)


def smoothed(frame: cp.ndarray) -> cp.ndarray:
    return ndimage.maximum_filter(ndimage.uniform_filter(frame, size=5), size=3)


# Each library keeps to one stream, because cached FFT plans own their work areas.
lanes = [(analysis, cp.cuda.Stream(non_blocking=True)) for analysis in (rotated, round_trip, smoothed)]
upload = cp.cuda.Stream(non_blocking=True)
readers: list[list[cp.cuda.Event]] = [[], []]

for index in range(FRAMES):
    slot = index % 2
    while readers[slot]:
        upload.wait_event(readers[slot].pop())
    slots[slot].set(host[index], stream=upload)
    uploaded = upload.record()
    for column, (analysis, stream) in enumerate(lanes):
        with stream:
            stream.wait_event(uploaded)
            results[index, column] = analysis(slots[slot]).mean()
            readers[slot].append(stream.record())

cp.cuda.Device().synchronize()
np.testing.assert_allclose(results.get(), np.repeat(host[:, 0, :1], 3, axis=1), rtol=1e-2)
print("ok")
