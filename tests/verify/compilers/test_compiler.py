from pathlib import Path

import pytest

from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.compiler import _sides_of_nvcc


@pytest.mark.parametrize(
    ("flag", "suffix"),
    [
        ("-DGPU_FAMILY=3", ""),
        ("-DWITH_ALL", ""),
        ("-D__CUDA_ARCH_FAMILY_SPECIFIC__=1000", "f"),
        ("-D__CUDA_ARCH_SPECIFIC__=1000", "a"),
        ("-D__CUDA_ARCH_FEAT_SM100_ALL", "a"),
    ],
)
def test_only_the_macros_of_nvcc_name_an_architecture(flag, suffix):
    unit = CompileCommand(Path("b"), Path("k.cu"), "nvcc", ())
    ((side, _),) = _sides_of_nvcc(f"#$ gcc -D__CUDA_ARCH__=1000 {flag} -E k.cu", unit)
    assert side == f"device (sm_100{suffix})"
