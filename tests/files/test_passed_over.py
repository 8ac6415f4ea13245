"""Whatever may hold an old name and is not edited gets a warning."""

import os

import pytest

from tests.support import COMMAND, FAMILY, Project, execute, needs_posix, table

DEFINITION, USE = "#define PT_X 1\n", "int x = PT_X;\n"


@pytest.mark.parametrize(
    ("folder", "path"),
    **table(
        from_above=(".", "include"), from_inside=("include", "."), beside=("src", "../include")
    ),
)
def test_sources_beside_an_unmarked_root_are_named(project, folder, path):
    project.write({"include/a.h": DEFINITION, "src/b.cc": USE})
    run = project.run("apply", "--strict", path, *FAMILY, folder=folder)
    assert (run.status, "b.cc:1:9: warning" in run.err) == (1, True)
    assert "nothing marks" in run.err
    project.write({"src/b.cc": "int x;\n"})
    assert project.run("apply", "--strict", path, *FAMILY, folder=folder).status == 0


def test_a_sparse_checkout_is_named(project):
    project.write({"include/a.h": DEFINITION, "src/deep/b.cc": USE, "src/c.cc": USE}).commit()
    project.git("sparse-checkout", "set", "include")
    errors = project.refuses("--strict", *FAMILY).err
    assert errors.count("did not search src/: this sparse checkout") == 1
    project.apply("--strict", "--exclude", "src/", *FAMILY)


@pytest.mark.parametrize("is_in_git", [False, True])
@needs_posix
def test_an_unreadable_folder_is_named(project, need, is_in_git):
    project.write({"a.h": DEFINITION})
    if is_in_git:
        project.commit()
    (project.write({"closed/b.cc": USE}) / "closed").chmod(0)
    as_a_user = [] if os.geteuid() else [need("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    run = execute([*as_a_user, *COMMAND, "apply", "--strict", *FAMILY], project.root)
    (project / "closed").chmod(0o755)
    assert (run.status, "did not search closed/: it cannot be read" in run.err) == (1, True)


@pytest.mark.parametrize("is_added", [True, False])
def test_a_submodule_is_named_if_it_uses_the_name(project, is_added):
    project.write({"a.h": DEFINITION}).commit()
    submodule = Project(project / "sub").write({"b.cc": USE}).commit()
    if is_added:
        project.commit()
    assert (
        "left PT_X in sub/b.cc: it lies in a submodule" in project.refuses("--strict", *FAMILY).err
    )
    submodule.write({"b.cc": "int x;\n"})
    project.apply("--strict", *FAMILY)


def test_a_folder_in_place_of_a_tracked_file_is_no_submodule(project):
    (project.write({"a.h": DEFINITION, "b": ""}).commit() / "b").unlink()
    project.write({"b/c.cc": USE}).apply("--strict", *FAMILY)
    assert project.read("b/c.cc") == USE.replace("PT_", "PD_")


def test_a_use_behind_a_link_that_leaves_the_project_is_named(project, tmp_path):
    Project(tmp_path / "outside").write({"b.cc": USE})
    (project.write({"a.h": DEFINITION}) / "shared").symlink_to(tmp_path / "outside")
    assert "left PT_X in shared/b.cc" in project.refuses("--strict", *FAMILY).err


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("path", ["flags.cmake", "build.bat"])
def test_wide_text_that_cannot_be_edited_is_named_if_it_uses_the_name(project, path, codec):
    project.write({"a.h": DEFINITION, path: "add_definitions(-DPT_X)\n".encode(codec)})
    assert f"left PT_X in {path}: it holds NUL bytes" in project.refuses("--strict", *FAMILY).err
    project.write({path: "nothing\n".encode(codec)}).apply("--strict", *FAMILY)


@pytest.mark.parametrize(
    ("makefile", "status"),
    [
        ("all: sub/src/b.cc", 1),
        ("S = $(wildcard sub/src/*.cc)", 1),
        ("S = sub/**/*.cc", 1),
        ("rm sub/*.o", 0),
    ],
)
def test_a_client_in_a_submodule_stops_a_rename_if_the_build_names_it(project, makefile, status):
    project.write({"a.h": DEFINITION, "Makefile": f"{makefile}\n"}).commit()
    Project(project / "sub").write({"src/b.cc": f'#include "a.h"\n{USE}'}).commit()
    run = project.run("apply", *FAMILY)
    assert (run.status, "PT_X in sub/src/b.cc" in run.err) == (status, True)
