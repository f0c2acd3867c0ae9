import ctypes


def why_no_logs() -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "this machine has no GPU driver (libcuda.so.1 was not found)"
    if error := driver.cuInit(0):
        return f"this machine has no usable GPU (cuInit gave error {error})"
    return "no process used CUDA, or one that did was started without the runner's environment"
