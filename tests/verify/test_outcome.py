"""The verdict on a change, from all that was found out about it."""

from pathlib import Path

import pytest

from refactor.plan import FailedMend, Finding, Mend, Severity, Verdicts
from refactor.verify import outcome
from refactor.verify.outcome import (
    HOST,
    Coverage,
    Diagnostic,
    Difference,
    Equivalence,
    Fate,
    MachineCode,
    Stage,
    Status,
    SymbolKind,
    TargetResult,
    Unchecked,
    UnitResult,
    Verification,
)
from refactor.verify.shortfalls import shortfall_warnings
from tests.support import table

ROOT = Path("/project")
FILE = ROOT / "a.cu"
FUNCTION = Difference("f()", SymbolKind.FUNCTION, Fate.LOST, FILE, 0, (HOST,))
KERNEL = Difference("k()", SymbolKind.KERNEL, Fate.DIFFERS, FILE, 7, (HOST, "sm_80", "sm_90"))
DOUBT = Finding(Severity.WARNING, "it may be hidden")
SKIPPED = Coverage(5, (Unchecked("A", ((FILE, 2), (FILE, 3))), Unchecked("B", ((FILE, 9),))))


def built(status=Status.STILL_BUILDS, **fields):
    return {"units": (UnitResult(FILE, "a", status, **fields),)}


def compared(*differences, obstacle="", **fields):
    return built(machine_code=MachineCode(2, 3, differences, obstacle), **fields)


def with_tests(*statuses, build=None):
    def result(name):
        return outcome.TestResult("t", outcome.TestStatus[name])

    return built() | {
        "testing": outcome.Testing(build and result(build), tuple(map(result, statuses)))
    }


def with_target(stage):
    return built() | {"targets": (TargetResult("t", stage, "no device"),)}


FAULTY = table(
    broken=built(Status.BROKEN),
    fails=built(Status.FAILS),
    out_of_time=built(Status.TIMED_OUT),
    needed_though_broken=built(Status.ALREADY_BROKEN, is_required=True),
    other_tokens=built(equivalence=Equivalence.DIFFERENT),
    not_built=with_target(Stage.NOT_BUILT),
    not_linked=with_target(Stage.LINK_FAILED),
    failed_when_run=with_target(Stage.RUN_FAILED),
    test_broken=with_tests("PASSED", "BROKEN"),
    test_failed=with_tests("FAILED"),
    build_broken=with_tests(build="BROKEN"),
    error=built() | {"errors": ("no compiler",)},
    mend=built() | {"verdicts": Verdicts((FailedMend(Mend("f", "a.cu"), "no symbol"),), "")},
)


@pytest.mark.parametrize("found", **FAULTY)
def test_a_fault_neither_passes_nor_gets_warnings(found):
    result = Verification(**found, coverage=SKIPPED)
    assert (result.passed, result.is_proved, list(shortfall_warnings(result, ROOT))) == (
        False,
        False,
        [],
    )


@pytest.mark.parametrize(
    ("found", "is_proved", "shortfall", "warnings"),
    **table(
        built=(built(), True, "", []),
        fixed=(built(Status.FIXED), True, "", []),
        already_broken=(built(Status.ALREADY_BROKEN), True, "", []),
        nothing=({}, False, "", []),
        only_lines=({"coverage": Coverage(2)}, True, "", []),
        same_code=(compared(), True, "", []),
        function_differs=(compared(FUNCTION), False, "", []),
        kernel_differs=(
            compared(FUNCTION, KERNEL),
            False,
            "ran no kernel that differs on a GPU",
            ["a.cu:7 kernel k() differs on sm_80, sm_90, and nothing ran on a GPU"],
        ),
        kernels_differ=(
            compared(KERNEL._replace(line=0), KERNEL, KERNEL._replace(name="j()")),
            False,
            "ran no kernel that differs on a GPU",
            ["a.cu:1,7,7 kernel k() differs on sm_80, sm_90, and 2 more, and nothing ran on a GPU"],
        ),
        kernel_ran=(compared(KERNEL) | {"ran_on_gpu": True}, False, "", []),
        host_not_compared=(compared(obstacle="LTO"), False, "", []),
        device_not_compared=(
            compared(obstacle="LTO", is_for_device=True),
            False,
            "could neither compare nor run some kernels",
            ["a.cu:1 its kernels were neither compared nor run: LTO"],
        ),
        device_compared=(compared(is_for_device=True), True, "", []),
        device_ran=(
            compared(obstacle="LTO", is_for_device=True) | {"ran_on_gpu": True},
            False,
            "",
            [],
        ),
        device_fixed=(
            compared(obstacle="LTO", is_for_device=True, status=Status.FIXED),
            False,
            "",
            [],
        ),
        another_build=(
            built() | {"is_users_build": False},
            True,
            "could not repeat your build",
            [],
        ),
        link=(built() | {"link_doubts": (DOUBT,)}, True, "it may not link", [" it may be hidden"]),
        some_lines=(
            built() | {"coverage": SKIPPED},
            True,
            "left lines unchecked",
            ["a.cu:2,3,9 no compiler checked 3 of 5 changed lines"],
        ),
        no_lines=(
            built() | {"coverage": SKIPPED._replace(changed=3)},
            False,
            "left lines unchecked",
            ["a.cu:2,3,9 no compiler checked 3 of 3 changed lines"],
        ),
        new_warning=(
            built(new_warnings=(Diagnostic("warning: unused", FILE, 4),) * 2),
            True,
            "",
            ["a.cu:4 the compiler has a new warning: unused"],
        ),
        tests_pass=(with_tests("PASSED", build="PASSED"), True, "", []),
        test_skipped=(with_tests("PASSED", "SKIPPED"), True, "not every test passed", []),
        failing_before=(
            with_tests("PASSED", build="ALREADY_FAILING"),
            True,
            "not every test passed",
            [],
        ),
        no_test=(with_tests(build="PASSED"), True, "ran no test", []),
        ran=(with_target(Stage.RAN), True, "", []),
        needs_a_gpu=(
            with_target(Stage.NEEDS_GPU),
            True,
            "could not run a program without a GPU",
            [" target t seems to need a GPU: no device"],
        ),
    ),
)
def test_with_no_fault_the_verdict_says_what_was_shown(found, is_proved, shortfall, warnings):
    result = Verification(**found)
    assert (result.passed, result.shortfall) == (True, shortfall)
    assert result._replace(needs_proof=True).passed == result.proof.is_proved == is_proved
    assert list(map(described, shortfall_warnings(result, ROOT))) == warnings


def described(warning):
    lines = ",".join(str(place.line) for place in (warning.place, *warning.related) if place)
    return f"{warning.place.path}:{lines} {warning.message}" if lines else f" {warning.message}"


@pytest.mark.parametrize(
    ("found", "checked_anything"),
    [
        (built(Status.UNCHANGED), True),
        (built(Status.ALREADY_BROKEN) | {"coverage": Coverage(2)}, False),
        ({"coverage": Coverage(2)}, True),
        ({"testing": with_tests("SKIPPED", "PASSED")["testing"]}, True),
        ({"testing": with_tests("SKIPPED")["testing"]}, False),
        ({}, False),
    ],
)
def test_something_was_checked_if_a_unit_built_or_else_a_line_or_a_test(found, checked_anything):
    assert Verification(**found).checked_anything == checked_anything


def test_a_proof_adds_up_the_units_and_lists_each_difference_once():
    units = compared(FUNCTION, KERNEL)["units"] * 2 + built()["units"]
    assert Verification(units).proof == (False, 4, 6, (KERNEL, FUNCTION))
    assert FUNCTION.description == "function f() is lost"
