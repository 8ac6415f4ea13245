"""A stand-in for nvidia-smi describes cards that this machine lacks. nvcc is real."""

import os

import pytest

from refactor.verify.cuda.gpus import choose_gpu
from tests.support import table

SMI = """#!/bin/sh
case "$1" in
  *name*) printf 'Tesla V100, 7.0\\nH100, 9.0\\nA100, 8.0\\n';;
  *uuid*) printf 'GPU-aaa\\nGPU-bbb\\nGPU-ccc\\n';;
  *driver*) echo "$DRIVER";;
esac
"""


@pytest.mark.parametrize(
    ("visible", "driver", "architecture", "cause"),
    **table(
        second=("1", "580.65", "sm_90", ""),
        in_the_given_order=("2,1", "580.65", "sm_80", ""),
        by_uuid=("GPU-cc", "580.65", "sm_80", ""),
        none=("", "580.65", None, ""),
        invalid_first=("-1,1", "580.65", None, ""),
        dropped=("0", "580.65", None, "no longer targets sm_70, which Tesla V100 is"),
        old_driver=("1", "535.10.2", None, "driver 535.10.2 is too old for CUDA 13"),
    ),
)
def test_the_visible_card_is_chosen_if_nvcc_can_serve_it(
    need, tmp_path, monkeypatch, visible, driver, architecture, cause
):
    (tmp_path / "nvidia-smi").write_text(SMI)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setenv("DRIVER", driver)
    gpu, warning = choose_gpu(need("nvcc"))
    assert (gpu and gpu.architecture, bool(warning)) == (architecture, bool(cause))
    if warning:
        assert cause in warning.message
        assert "CUDACXX" in warning.advice
