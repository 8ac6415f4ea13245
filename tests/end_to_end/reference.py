"""Checks the results that the fixtures' `check_kernels` dumps, against ml_dtypes and NumPy."""

import ml_dtypes
import numpy as np

TYPES = {
    "float8_e5m2": ml_dtypes.float8_e5m2,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
}


def dump_results_to(project, folder):
    folder.mkdir()
    head = "[targets.check_kernels]\n"
    settings = project.read("pdrefactor.toml").replace(head, f"{head}arguments = ['{folder}']\n")
    return project.write({"pdrefactor.toml": settings})


def assert_every_bit_pattern_is_right(folder, backend):
    for name, dtype in TYPES.items():
        size = np.dtype(dtype).itemsize
        with np.errstate(invalid="ignore"):
            values = np.arange(256**size, dtype=f"u{size}").view(dtype).astype(np.float64)
        for kernel in ("isfinite", "isinf", "isnan"):
            result = np.fromfile(folder / f"{backend}.{kernel}.{name}.bool", bool)
            np.testing.assert_array_equal(result, getattr(np, kernel)(values))
        for target in ("float32", "complex64", "complex128"):
            result = np.fromfile(folder / f"{backend}.cast.{name}.{target}", target)
            np.testing.assert_array_equal(result.real, values)
            numbers = ~np.isnan(values)
            np.testing.assert_array_equal(
                np.signbit(result.real[numbers]), np.signbit(values[numbers])
            )
            assert not result.imag.any()
