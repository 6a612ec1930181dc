"""Compiles Numba's IR for some loops with the command that is the argument, and compares with Numba's results."""

import ctypes
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np

SIZE = 1003


def axpy(x, y, out, n):
    for i in range(n):
        out[i] = 3 * x[i] + y[i]


def norm(x, y, out, n):
    total = 0.0
    for i in range(n):
        total += x[i] * y[i]
    out[0] = math.sqrt(abs(total))


def stencil(x, y, out, n):
    a, b = numba.carray(x, n), numba.carray(out, n)
    for i in range(1, n - 1):
        b[i] = (a[i - 1] + 2 * a[i] + a[i + 1]) / 4 if y[i] > 0 else max(a[i], y[i])


def histogram(x, y, out, n):
    for i in range(n):
        out[int(abs(x[i]) * 7) % 16] += math.floor(y[i]) + math.sin(x[i])


def matrix(x, y, out, n):
    a, b, c = numba.carray(x, (30, 30)), numba.carray(y, (30, 30)), numba.carray(out, (30, 30))
    for i in range(30):
        for k in range(30):
            for j in range(30):
                c[i, j] += a[i, k] * b[k, j]


def main():
    signature = numba.void(*[numba.types.CPointer(numba.float64)] * 3, numba.intp)
    x, y = np.random.default_rng(1).integers(-50, 50, (2, SIZE)).astype(float)
    for loop in [axpy, norm, stencil, histogram, matrix]:
        theirs = numba.cfunc(signature)(loop)
        for level in ["-O0", "-O2", "-O3"]:
            with tempfile.TemporaryDirectory() as folder:
                ir, code, library = (Path(folder, name) for name in ["in.ll", "in.o", "in.so"])
                ir.write_text(theirs.inspect_llvm())
                flags = [level, "-mcpu=native", "-relocation-model=pic", "-filetype=obj"]
                subprocess.run([sys.argv[1], *flags, ir, "-o", code], check=True)
                # Only the paths that raise an error need Numba's runtime.
                subprocess.run(["cc", "-shared", "-Wl,-z,lazy", code, "-o", library, "-lm"], check=True)
                ours = getattr(ctypes.CDLL(None, handle=open_lazily(library)), theirs.native_name)
            results = np.zeros((2, SIZE))
            for function, out in zip([ours, ctypes.CFUNCTYPE(None)(theirs.address)], results, strict=True):
                function(*(ctypes.c_void_p(array.ctypes.data) for array in [x, y, out]), ctypes.c_ssize_t(SIZE))
            assert results[0].any() and np.array_equal(*results), (loop.__name__, level)
    print("all agree")


def open_lazily(path):
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    handle = dlopen(bytes(path), 1)
    assert handle, path
    return handle


main()
