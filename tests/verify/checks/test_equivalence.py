"""Changes that compile either way, and what only looks like one."""

import pytest

from tests.support import FAMILY, table
from tests.verify.builds.test_database import VERIFY, with_database

# The exemptions here keep the self-check away, so that the fault reaches verification.
FLIP = (
    "#define OLD_A 1\n#define CAT(a, b) a##b\n#if CAT(OL, D_A)  // pdrefactor: ignore\nint "
    "fast;\n#endif\n"
)
RENAME = ("--rename", "OLD_A=NEW_A")
SHAPE = ("--rename", "TWO(a, b)=ONE(b, a)")


def under(condition, text):
    return f"#if {condition}\n{text}#endif\n"


@pytest.mark.parametrize(
    ("source", "options"),
    **table(
        plain=(FLIP, ()),
        beside_a_call_shape=(FLIP + "#define TWO(a, b) a\nint n = TWO(OLD_A, 2);\n", SHAPE),
        after_another_rule=(FLIP + "#define TWO(a, b) a\nint n = TWO(1, 2);\n", ("--select", "r")),
        under_a_switch=(under("defined(WITH_GPU)", FLIP), ()),
        under_a_value=("#define LEVEL 1\n" + under("LEVEL > 2 && !defined(SMALL)", FLIP), ()),
        under_an_else=("#define HOST\n#ifdef HOST\n#else\n" + FLIP + "#endif\n", ()),
        behind_a_missing_header=(under("WITH_GPU", "#include <no/such.h>\n" + FLIP), ()),
        only_the_test_is_switched=(FLIP.replace("#if", "#ifdef GPU\n#if") + "#endif\n", ()),
        in_a_header_under_a_switch=(under("WITH_GPU", '#include "flip.h"\n'), ()),
        line_number=("\n\n#if __LINE__ != 3\n#error\n#endif\n" + FLIP, ()),
    ),
)
def test_a_condition_that_flips_is_refused(project, source, options):
    rule = '[rules.r]\nkind = "rename"\nnames = { "TWO(a, b)" = "ONE(b, a)" }\n'
    with_database(project, {"a.cc": source}, header={"inc/flip.h": FLIP, "pdrefactor.toml": rule})
    run = project.refuses(*RENAME, *options, *VERIFY)
    assert "more than names changed" in run.err
    assert "reads: int fast;" in run.err


@pytest.mark.parametrize(
    ("flags", "condition"),
    **table(
        threads=(["--threads", "2", "-arch=sm_80"], "__CUDA_ARCH__ == 800"),
        plain=(["-gencode=arch=compute_90,code=sm_90"], "__CUDA_ARCH__ && !__CUDA_ARCH_SPECIFIC__"),
        suffix=(["-gencode=arch=compute_90,code=sm_90"], "__CUDA_ARCH_SPECIFIC__"),
    ),
)
def test_every_device_pass_is_compared(project, need, flags, condition):
    flags = ["-gencode=arch=compute_90a,code=sm_90a", *flags]
    source = FLIP.replace("D_A)", f"D_A) && {condition}")
    with_database(project, {"a.cu": source}, need("nvcc"), flags)
    assert "before, the device (sm_" in project.refuses(*RENAME, *VERIFY).err


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        two_names_become_one=(
            "enum { PT_LIMIT = 1 };\nint f() { enum { PD_LIMIT = 2 }; return PT_LIMIT; }\n",
            "both become PD_LIMIT",
        ),
        one_name_becomes_two=(
            "enum { PT_LIMIT = 1 };\nint f() {\n  int PT_LIMIT = 2;  // pdrefactor: ignore\n"
            "  return PT_LIMIT;\n}\n",
            "is one name in this unit",
        ),
        redefined=("#include <stdio.h>\n#define PT_BUFSIZ 4\n", "BUFSIZ is now redefined"),
        redefined_by_a_system_header=("#define PT_BUFSIZ 4\n#include <stdio.h>\n", "now redefined"),
        another_string=(
            "#define PT_S(x) #x\n#define CAT(a, b) a##b\n#define X(x) PT_S(x)\n#define PT_V 1\n"
            "auto s = X(CAT(P, T_V));  // pdrefactor: ignore\n",
            "more than names changed",
        ),
    ),
)
def test_a_change_of_meaning_is_refused(project, source, cause):
    with_database(project, {"a.cc": source}, flags=["-w"])
    assert cause in project.refuses(*FAMILY, "--rename", "PT_BUFSIZ=BUFSIZ", *VERIFY).err


def test_a_test_of_the_line_number_is_compared(project):
    with_database(project, {"a.cc": "#define OLD_A 1\n\n#if __LINE__ != 3\n#error\n#endif\n"})
    run = project.run("apply", *RENAME, *VERIFY)
    assert ("a.cc: still builds" in run.out, "Same tokens" in run.out) == (True, True)


STRAY = "#ifdef LIB_USE_MKL\nint mkl;\n#endif\n"


@pytest.mark.parametrize("flag", ["-DLIB_WITH_MKL", "-include../../sdk.h"])
def test_a_branch_that_the_rename_mends_passes_and_is_shown(project, flag):
    with_database(project, {"a.cc": STRAY}, flags=[flag]).write(
        {"../sdk.h": "#define LIB_WITH_MKL\n"}
    )
    misspelt = project.refuses("--rename", "LIB_USE_MKL=LIB_WTIH_MKL", *VERIFY, "--strict")
    assert "a.cc:1:8: warning" in misspelt.err
    run = project.run("apply", "--rename", "LIB_USE_MKL=LIB_WITH_MKL", *VERIFY)
    assert (run.status, "a branch turns on:\n    a.cc:1: LIB_USE_MKL was" in run.out) == (0, True)


def test_a_repair_excuses_nothing_else(project):
    with_database(project, {"a.cc": STRAY + FLIP}, flags=["-DLIB_WITH_MKL"])
    assert (
        "int fast" in project.refuses("--rename", "LIB_USE_MKL=LIB_WITH_MKL", *RENAME, *VERIFY).err
    )


def test_a_default_that_an_outside_definition_now_overrides_is_no_repair(project):
    source = "#ifndef OLD_A\n#define OLD_A 4\n#endif\nint a = OLD_A;\n"
    with_database(project, {"a.cc": source}, flags=["-DNEW_A=8"]).refuses(*RENAME, *VERIFY)
