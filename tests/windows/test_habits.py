"""What Windows users have, which means the same on every system."""

import pytest

from tests.support import FAMILY

DEFINITION = b"#define PT_A 1\r\n"


@pytest.mark.parametrize("pattern", ["lib\\vendor", ".\\lib\\vendor\\", "lib\\vendor\\*.h"])
def test_a_backslash_in_a_pattern_parts_folders(project, pattern):
    project.write({"a.h": DEFINITION, "lib/vendor/b.h": "#define PT_B 1\n"})
    project.write({"pdrefactor.toml": f"exclude = ['{pattern}']\r\n"}).run("apply", *FAMILY)
    assert (project.read("a.h"), project.read("lib/vendor/b.h")) == (
        "#define PD_A 1\r\n",
        "#define PT_B 1\n",
    )


def test_a_pattern_with_a_drive_is_refused(project):
    run = project.write({"a.h": DEFINITION}).leaves_alone(*FAMILY, "--exclude", "C:\\x", status=2)
    assert "has a drive" in run.err


def test_a_backslash_in_the_alias_header_parts_folders(project):
    project.write({"a.h": DEFINITION}).run("apply", *FAMILY, "--alias-header", "inc\\old.h")
    assert "#define PT_A PD_A" in project.read("inc/old.h")


def test_line_endings_and_ctrl_z_stay(project):
    text = b"\xef\xbb\xbf#define PT_A 1\r\n// \x1a\nint a = PT_A;\r\n"
    project.write({"a.h": text}).run("apply", *FAMILY)
    assert project.files() == {"a.h": text.replace(b"PT_", b"PD_")}


def test_a_console_that_is_not_utf_8_loses_nothing(project):
    project.write({"\u6587/a.h": DEFINITION + "// \u6587 PT_A\r\n".encode()})
    console = {"PYTHONIOENCODING": "cp437"}
    assert project.run("check", *FAMILY, variables=console).out.startswith("\\u6587/a.h:1:9")
    patch = project.run("apply", "--dry-run", *FAMILY, variables=console).stdout
    assert "+// \u6587 PD_A\r\n".encode() in patch


@pytest.mark.parametrize("path", ["C:\\Users\\lib", "src\\gen"])
def test_a_backslash_that_toml_refuses_is_explained(project, path):
    project.write({"pdrefactor.toml": f'include = ["{path}"]\n'})
    assert "a backslash is an escape" in project.leaves_alone(status=2).err
