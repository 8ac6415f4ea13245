import pytest

from tests.support import FAMILY

FILES = {"a.h": "#define PT_A 1\n#define PT_B 2\n#define PT_C 3\n", "b.cc": "PT_A PT_B PT_C\n"}


@pytest.mark.parametrize(
    ("keys", "uses"),
    [
        ("y n y", "PD_A PT_B PD_C"),
        ("n a", "PT_A PD_B PD_C"),
        ("y q", "PD_A PT_B PT_C"),
        ("? v x n n y", "PT_A PT_B PD_C"),
    ],
)
def test_a_definition_and_its_uses_are_accepted_together(project, keys, uses):
    answers = keys.replace(" ", "\n").encode()
    run = project.write(FILES).run("apply", "--interactive", *FAMILY, stdin=answers)
    assert (run.status, project.read("b.cc").strip()) == (0, uses)
    assert project.read("a.h").split()[1::3] == uses.split()
    assert ("q - quit" in run.err) == ("?" in keys)


def test_a_swap_is_one_question(project):
    swap = ("--rename", "PT_A=PT_B", "--rename", "PT_B=PT_A")
    project.write(FILES).run("apply", "--interactive", *swap, stdin=b"y\n")
    assert project.read("b.cc") == "PT_B PT_A PT_C\n"


def test_running_out_of_answers_writes_nothing(project):
    run = project.write(FILES).run("apply", "--interactive", *FAMILY, stdin=b"y\n")
    assert (run.status, project.read("b.cc")) == (2, FILES["b.cc"])
