import os

import pytest

from tests.support import FAMILY, execute, needs_posix, succeed

OLD, NEW = "#define PT_A 1\n", "#define PD_A 1\n"


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf16_is_rewritten_as_utf16(project, codec):
    project.write({"a.h": f"\ufeff// é\r\n{OLD}".encode(codec)}).apply(*FAMILY)
    assert project.files() == {"a.h": f"\ufeff// é\r\n{NEW}".encode(codec)}


@pytest.mark.parametrize("named", [[], ["cast.cu"], ["cast.cu", "cast.cc"]])
def test_a_link_survives_and_its_target_is_edited_once(project, named):
    project.write({"cast.cc": "PT_A\n"})
    (project / "cast.cu").symlink_to("cast.cc")
    project.commit().apply(*named, "--rename", "PT_A=PT_A2")
    assert (os.readlink(project / "cast.cu"), project.read("cast.cc")) == ("cast.cc", "PT_A2\n")


@pytest.mark.parametrize("named", [[], ["file.h"]])
def test_a_link_that_leaves_the_project_is_not_followed(project, tmp_path, named):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "a.h").write_text(OLD)
    (project / "file.h").symlink_to(tmp_path / "outside" / "a.h")
    (project / "folder").symlink_to(tmp_path / "outside")
    project.apply(*named, *FAMILY)
    assert (tmp_path / "outside" / "a.h").read_text() == OLD


@needs_posix
def test_mode_and_hard_links_are_kept(project):
    project.write({"gen.sh": "echo PT_A\n", "a.h": OLD})
    (project / "gen.sh").chmod(0o755)
    os.link(project / "a.h", project / "b.h")
    project.apply(*FAMILY)
    assert (project.read("gen.sh"), project.read("b.h")) == ("echo PD_A\n", NEW)
    assert (project / "gen.sh").stat().st_mode & 0o777 == 0o755
    assert (project / "a.h").samefile(project / "b.h")


def test_a_file_with_no_match_is_not_touched(project):
    project.write({"a.h": OLD, "b.h": "int b;\n"})
    before = (project / "b.h").stat()
    project.apply(*FAMILY)
    after = (project / "b.h").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_git_decides_which_files_belong(project):
    project.write({"tracked.gen": OLD}).commit()
    project.write({".gitignore": "*.gen\n", "ignored.gen": OLD, "new.h": OLD}).apply(*FAMILY)
    assert [project.read(p) for p in ("tracked.gen", "new.h", "ignored.gen")] == [NEW, NEW, OLD]


def test_a_build_folder_is_not_part_of_the_project(project):
    project.write({"a.h": OLD, "out/CMakeCache.txt": "", "out/config.h": OLD}).apply(*FAMILY)
    assert (project.read("a.h"), project.read("out/config.h")) == (NEW, OLD)


def test_excludes_hold_for_files_that_are_named(project):
    files = {"pdrefactor.toml": 'exclude = ["vendor/"]', "vendor/a.h": OLD, "b.inc": OLD}
    project.write(files).leaves_alone("vendor/a.h", "b.inc", "--exclude", "*.inc", *FAMILY)


def test_binary_and_special_files_are_skipped(project):
    project.write({"a.h": OLD, "a.bin": b"\0PT_A"})
    succeed(["mkfifo", "pipe.h"], project.root)
    assert project.apply(*FAMILY).err == ""
    assert project.read("a.bin") == "\0PT_A"


def test_an_old_name_in_a_file_past_the_size_limit_is_an_error(project):
    huge = b"PT_A" + b" " * (33 << 20)
    run = project.write({"a.h": OLD, "huge.h": huge}).refuses(*FAMILY)
    assert "huge.h: it is larger than the limit of 32 MiB" in run.err


def test_an_untracked_build_folder_is_skipped_in_git_too(project):
    project.write({"a.h": OLD}).commit()
    project.write({"out/CMakeCache.txt": "", "out/config.h": OLD, "b/CMakeFiles/x.h": OLD})
    project.apply(*FAMILY)
    assert [project.read(p) for p in ("a.h", "out/config.h", "b/CMakeFiles/x.h")] == [NEW, OLD, OLD]


def test_folders_may_nest_deeply(project):
    deep = "d/" * 1100
    succeed(["mkdir", "-p", deep], project.root)
    try:
        (project / deep / "a.h").write_text(OLD)
        assert (project.run("apply", *FAMILY).status, project.read(f"{deep}a.h")) == (0, NEW)
    finally:
        succeed(["rm", "-rf", "d"], project.root)  # pytest's own clean-up recurses


def test_with_autocrlf_the_patch_and_the_write_agree(project):
    project.write({"a.h": "#define PT_A 1\nint a;\n"}).commit()
    project.git("config", "core.autocrlf", "true")
    (project / "a.h").unlink()
    project.git("checkout", "a.h")
    patch = project.run("apply", "--dry-run", "--rename", "PT_A=PD_A").stdout
    assert execute(["git", "apply"], project.root, stdin=patch).status == 0
    patched = project.files()
    project.git("checkout", "a.h")
    project.apply("--rename", "PT_A=PD_A")
    assert project.files() == patched == {"a.h": b"#define PD_A 1\r\nint a;\r\n"}


def test_names_that_differ_only_in_case_are_both_changed_where_both_exist(project):
    files = project.write({"a.h": "#define PT_A 1\n", "A.h": "#define PT_B 1\n"}).files()
    project.apply("--rename", "PT_*=PD_*")
    assert project.files() == {path: text.replace(b"PT_", b"PD_") for path, text in files.items()}
