import pytest

from tests.support import FAMILY, needs_posix, table

STYLE = {".clang-format": "BasedOnStyle: Google\nColumnLimit: 40\n"}
LONGER = ("--rename", "PT_A=PD_LONGER")
CALL = "int x = PT_A(first_argument_is_long,\n             second_argument);\n"
RENAMED = CALL.replace("PT_A", "PD_LONGER")
FORMATTED = "int x =\n    PD_LONGER(first_argument_is_long,\n              second_argument);\n"

CASES = table(
    realigned=(CALL, FORMATTED),
    neighbours_stay=(f"int  a ;\n\n{CALL}\nint  b ;\n", f"int  a ;\n\n{FORMATTED}\nint  b ;\n"),
    authors_disagreed=("int x = PT_A( 1,2 );\n", "int x = PD_LONGER( 1,2 );\n"),
    one_of_each=(f"int y = PT_A( 1 );\n\n{CALL}", f"int y = PD_LONGER( 1 );\n\n{FORMATTED}"),
    crlf=(CALL.replace("\n", "\r\n"), FORMATTED.replace("\n", "\r\n")),
    backslashes=(
        "#define M(x) \\\n  PT_A(x);   \\\n  next(x)\n",
        "#define M(x)    \\\n  PD_LONGER(x); \\\n  next(x)\n",
    ),
    string_is_not_split=(
        'auto s =\n    "PT_A is in a string that fills.";\n',
        'auto s =\n    "PD_LONGER is in a string that fills.";\n',
    ),
)


@pytest.mark.parametrize(("before", "after"), **CASES)
def test_edited_lines_are_formatted_where_the_formatter_agreed(project, before, after):
    project.write({**STYLE, "a.cc": before}).apply(*LONGER)
    assert project.read("a.cc") == after


@pytest.mark.parametrize(
    ("files", "options"),
    **table(
        flag=(STYLE, ("--no-format",)),
        setting=({**STYLE, "pdrefactor.toml": "reformat = false"}, ()),
        nearest_style=({**STYLE, "src/.clang-format": "DisableFormat: true\n"}, ()),
    ),
)
def test_formatting_can_be_off(project, files, options):
    project.write({**files, "src/a.cc": CALL}).apply(*LONGER, *options)
    assert project.read("src/a.cc") == RENAMED


@needs_posix
def test_a_named_formatter_starts_only_when_a_length_changes(project, tmp_path):
    wrapper, mark = tmp_path / "clang-format-own", tmp_path / "started"
    wrapper.write_text(f'#!/bin/sh\ntouch "{mark}"\nexec clang-format "$@"\n')
    wrapper.chmod(0o755)
    project.write({**STYLE, "pdrefactor.toml": f'clang-format = "{wrapper}"', "a.cc": CALL})
    assert project.run("apply", "--dry-run", *FAMILY).status == 0
    assert not mark.exists()
    project.apply(*LONGER)
    assert mark.exists()
    assert project.read("a.cc") == FORMATTED


def test_a_missing_formatter_stops_the_run(project):
    project.write({**STYLE, "a.cc": CALL})
    run = project.leaves_alone(*LONGER, "--clang-format", "clang-format-0", status=2)
    assert "clang-format-0" in run.err


def test_a_style_that_cannot_be_read_gives_a_warning(project):
    run = project.write({".clang-format": "Nonsense: 1\n", "a.cc": CALL}).apply(*LONGER)
    assert "clang-format failed" in run.err
    assert project.read("a.cc") == RENAMED.replace("  second", "       second")


def test_formatting_many_files_is_announced(project):
    project.write({**STYLE, **{f"{n}.cc": CALL for n in range(201)}})
    assert "Formatting 201..." in project.run("apply", "--dry-run", *LONGER).err
    (project / ".clang-format").unlink()
    assert "Formatting" not in project.run("apply", "--dry-run", *LONGER).err
