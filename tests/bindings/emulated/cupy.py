"""As much of CuPy as test_gpu_arrays.py uses, on the memory of the CPU test layer.

Importing it also makes `undula` take the build of its extension module that has that layer.
"""

import contextlib
import ctypes
import importlib.util
import sys
import types
import weakref

import numpy as np
from places import BUILD

_spec = importlib.util.spec_from_file_location("undula._core", BUILD / "emulated" / "_core.so")
sys.modules["undula._core"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["undula._core"])

_layer = ctypes.CDLL(_spec.origin)
_layer.emulated_allocate.restype = ctypes.c_void_p
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_CUDA = 2


class ndarray:
    device = contextlib.nullcontext()

    def __init__(self, samples):
        self.samples, self.shape, self.dtype = samples, samples.shape, samples.dtype

    def __dlpack_device__(self):
        return _CUDA, 0

    def __dlpack__(self, stream=None):
        capsule = self.samples.__dlpack__()
        ctypes.c_int32.from_address(_pointer_in(capsule, b"dltensor") + 8).value = _CUDA
        return capsule

    def __getitem__(self, index):
        return ndarray(self.samples[index])

    def __iadd__(self, value):
        self.samples += value
        return self

    def swapaxes(self, first, second):
        return ndarray(self.samples.swapaxes(first, second))

    def copy(self):
        return asarray(self.samples)


def empty(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    address = _layer.emulated_allocate(ctypes.c_size_t(size))
    memory = (ctypes.c_char * size).from_address(address)
    weakref.finalize(memory, _layer.emulated_free, ctypes.c_void_p(address))
    return ndarray(np.frombuffer(memory, dtype).reshape(shape))


def asarray(samples):
    array = empty(samples.shape, samples.dtype)
    array.samples[...] = samples
    return array


def asnumpy(array):
    return array.samples.copy()


cuda = types.SimpleNamespace(
    is_available=lambda: True,
    get_current_stream=lambda: types.SimpleNamespace(ptr=0),
    Stream=lambda non_blocking: contextlib.nullcontext(),
)
