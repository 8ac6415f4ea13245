from pathlib import Path

import pytest

from refactor.verify.checks.switches import for_mingw
from refactor.verify.checks.trees import Unit
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.compiler import _sides_of_nvcc
from refactor.verify.machine_code.flags import _optimisation_level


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


@pytest.mark.parametrize(
    ("flags", "level"),
    [("--ptxas-options=-v -O3", "3"), ("-O2 -Xptxas -O1", "2"), ("-O2 -Xptxas=-O1", "2")],
)
def test_only_the_level_of_ptxas_is_passed_over(flags, level):
    unit = CompileCommand(Path("b"), Path("k.cu"), "nvcc", tuple(flags.split()))
    assert _optimisation_level(unit) == level


def test_mingw_gets_no_value_of_a_dropped_option():
    unit = CompileCommand(Path("b"), Path("a.cc"), "g++", ("--param", "a=4", "-I", "inc", "-DX"))
    (command,) = for_mingw(Unit((unit,)), "mingw").commands
    assert command.flags == ("-I", "inc", "-DX")
