"""What `rebase` and `merge` have in common."""

import pytest

from tests.history.support import FILES, HEADER, RENAME, USER, commit, forked, renamed, start, state
from tests.support import COMMAND, execute, needs_posix, succeed, table

pytestmark = pytest.mark.parametrize("verb", ["rebase", "merge"])
EDITED = USER.replace("b = 2", "b = OLD_CHECK(2)")
SETTINGS = '[rules.prefix]\nkind = "rename"\nnames = { "OLD_*" = "NEW_*" }\n'


def carry(project, verb, *arguments, **options):
    run = project.run(verb, "main", *arguments, **options)
    assert run.status == 0, run.text
    assert project.git("status", "--porcelain", "--branch") == "## topic\n"
    assert not project.git("rev-list", "topic..main")
    return run


def refuses(project, verb, *arguments, status=2):
    before = state(project)
    run = project.run(verb, "main", *arguments)
    assert (run.status, state(project)) == (status, before), run.text
    return run.err


def test_edits_beside_renamed_lines_and_new_files_get_the_new_names(project, verb):
    commit(forked(project), {"user.cc": EDITED, "new dir/né.cc": "int d = OLD_LIMIT;\n"})
    assert "2 files restated" in carry(project, verb, *RENAME).out
    assert project.read("user.cc") == renamed(EDITED)
    assert project.read("new dir/né.cc") == "int d = NEW_LIMIT;\n"
    assert project.read("lib.h") == renamed(HEADER)


@pytest.mark.parametrize(
    "settings",
    **table(
        own_rule={"pdrefactor.toml": SETTINGS},
        pack={"pdrefactor.toml": 'packs = ["rules/a.toml"]\n', "rules/a.toml": SETTINGS},
    ),
)
def test_upstream_settings_are_used_and_not_the_branch_s(project, verb, settings):
    commit(forked(project, upstream=settings), {"user.cc": EDITED})
    carry(project, verb)
    assert project.read("user.cc") == renamed(EDITED)


def test_a_project_in_a_folder_leaves_its_neighbour_alone(project, verb):
    files = {f"lib/{path}": text for path, text in FILES.items()}
    upstream = {p: renamed(t) for p, t in files.items()} | {"lib/pdrefactor.toml": SETTINGS}
    commit(forked(project, files, (), upstream), {"lib/user.cc": EDITED, "other/a.cc": USER})
    carry(project, verb, folder="lib")
    assert (project.read("lib/user.cc"), project.read("other/a.cc")) == (renamed(EDITED), USER)


def test_move_aside_applies(project, verb):
    files = {"lib.h": "#define PT_REGISTER_KERNEL(a) 1\n#define PD_REGISTER_KERNEL(a) 2\n"}
    forked(project, files, ("--select", "pt-register"))
    commit(project, {"a.cc": "PT_REGISTER_KERNEL(x);\n"})
    commit(project, {"b.cc": "PD_REGISTER_KERNEL(y);\n"})
    carry(project, verb)
    assert project.read("a.cc") == "PD_REGISTER_KERNEL(x);\n"
    assert project.read("b.cc") == "PD_REGISTER_BUILTIN_KERNEL(y);\n"


def test_a_swap_is_carried_once(project, verb):
    swap = ("--rename", "OLD_A=OLD_B", "--rename", "OLD_B=OLD_A")
    forked(project, {"lib.h": "#define OLD_A 1\n#define OLD_B 2\n"}, swap)
    commit(project, {"a.cc": "int one = OLD_A;\n"})
    carry(project, verb, *swap)
    assert project.read("a.cc") == "int one = OLD_B;\n"
    project.git("checkout", "-q", "main")
    commit(project, {"later.txt": "later\n"})
    project.git("checkout", "-q", "topic")
    assert "main has not renamed" in refuses(project, verb, *swap)


@pytest.mark.parametrize("options", [(), ("--no-format",)])
def test_upstream_s_style_formats_the_branch(project, verb, options):
    longer = ("--rename", "OLD_CHECK=A_MUCH_LONGER_CHECK")
    forked(project, FILES, longer, {".clang-format": "BasedOnStyle: LLVM\nColumnLimit: 40\n"})
    commit(project, {"a.cc": "int value = OLD_CHECK(first + second);\n"})
    carry(project, verb, *longer, *options)
    gap = " " if options else "\n    "
    assert project.read("a.cc") == f"int value ={gap}A_MUCH_LONGER_CHECK(first + second);\n"


def test_autocrlf_and_modes_survive(project, verb):
    forked(project).git("config", "core.autocrlf", "true")
    project.git("config", "core.fileMode", "false")
    project.write({"run.sh": "cc -DOLD_LIMIT=3\r\n", "user.cc": EDITED.replace("\n", "\r\n")})
    project.git("add", "--chmod=+x", "run.sh")
    commit(project, {})
    carry(project, verb, *RENAME)
    assert project.read("user.cc") == renamed(EDITED).replace("\n", "\r\n")
    assert succeed(["git", "show", "HEAD:run.sh"], project.root).stdout == b"cc -DNEW_LIMIT=3\n"
    assert project.git("ls-tree", "HEAD", "run.sh").startswith("100755")


def test_moved_and_deleted_files_follow(project, verb):
    forked(project, FILES | {"gone.cc": "int e = OLD_LIMIT;\n"})
    project.git("mv", "user.cc", "moved.cc")
    project.git("rm", "-q", "gone.cc")
    commit(project, {})
    carry(project, verb, *RENAME)
    assert project.files() == {
        "lib.h": renamed(HEADER).encode(),
        "moved.cc": renamed(USER).encode(),
    }


def test_a_branch_with_no_work_moves_forward_and_then_is_up_to_date(project, verb):
    carry(forked(project), verb, *RENAME)
    assert not project.git("rev-list", "main..topic")
    assert "already has all of main" in carry(project, verb, *RENAME).out


def conflicted(project, verb):
    forked(project, upstream={"user.cc": renamed(USER).replace("b = 2", "b = 3")})
    commit(project, {"user.cc": EDITED}, "First")
    commit(project, {"later.cc": "int d = OLD_LIMIT;\n"}, "Second")
    before = state(project)
    run = project.run(verb, "main", *RENAME)
    assert run.status == 1 and f"git {verb} --continue" in run.err, run.text
    assert "UU user.cc" in project.git("status", "--porcelain")
    assert "<<<<<<< HEAD" in project.read("user.cc") and "OLD_" not in project.read("user.cc")
    return before


def test_a_conflict_can_be_aborted(project, verb):
    before = conflicted(project, verb)
    assert "in progress" in project.run(verb, "main", *RENAME).err
    project.git(verb, "--abort")
    assert state(project) == before


def test_a_conflict_can_be_continued(project, verb):
    conflicted(project, verb)
    project.write({"user.cc": renamed(EDITED)}).git("add", "user.cc")
    succeed(["git", verb, "--continue"], project.root, {"GIT_EDITOR": "true"})
    assert project.read("later.cc") == "int d = NEW_LIMIT;\n"
    assert project.git("status", "--porcelain", "--branch") == "## topic\n"
    assert not project.git("rev-list", "topic..main")


@pytest.mark.parametrize("target", **table(tool_alone="$tool", git_too="$tool $PPID"))
@pytest.mark.parametrize("hook", ["prepare-commit-msg", "post-commit"])
@needs_posix
def test_an_interrupt_gives_back_the_branch(project, verb, hook, target):
    hook = "post-merge" if (verb, hook) == ("merge", "post-commit") else hook
    commit(forked(project), {"user.cc": EDITED})
    commit(project, {"later.cc": "int d = OLD_LIMIT;\n"})
    before = state(project)
    script = f'#!/bin/sh\nrm "$0"\nkill -INT {target}\n'
    (project.write({f".git/hooks/{hook}": script}) / f".git/hooks/{hook}").chmod(0o755)
    launcher = ["sh", "-c", 'export tool=$$; exec "$@"', "sh"]
    run = execute([*launcher, *COMMAND, verb, "main", *RENAME], project.root)
    assert (run.status, state(project)) == (130, before), run.text


def test_a_dirty_work_tree_is_refused(project, verb):
    commit(forked(project), {"user.cc": EDITED})
    project.write({"lib.h": "// unsaved\n"})
    assert "uncommitted changes, as in lib.h" in refuses(project, verb, *RENAME)


def test_an_untracked_file_in_the_way_is_kept(project, verb):
    commit(forked(project, upstream={"notes.txt": "theirs\n"}), {"user.cc": EDITED})
    project.write({"notes.txt": "mine\n"})
    assert "notes.txt" in refuses(project, verb, *RENAME)


@pytest.mark.parametrize(
    ("arguments", "message"),
    **table(
        no_rules=((), "no rule from the settings of main"),
        misspelt=(("--rename", "OLD_CHEK=NEW_CHECK"), "Did you mean OLD_CHECK?"),
        wrong_new_name=(
            ("--rename", "OLD_CHECK=NEW_CHEK"),
            "has not renamed OLD_CHECK to NEW_CHEK",
        ),
        not_upstream=(("--rename", "OLD_LIMIT=NEW_LIMIT"), "has not renamed OLD_LIMIT"),
    ),
)
def test_rules_that_are_not_upstream_s_rename_are_refused(project, verb, arguments, message):
    commit(forked(project, arguments=("--rename", "OLD_CHECK=NEW_CHECK")), {"user.cc": EDITED})
    assert message in refuses(project, verb, *arguments)


def test_a_collision_in_the_branch_is_refused_unless_it_is_allowed(project, verb):
    commit(forked(project), {"mine.h": "#define NEW_LIMIT 9\n"}, "Add my limit")
    said = refuses(project, verb, *RENAME, status=1)
    assert "collision" in said and "Add my limit" in said
    carry(project, verb, *RENAME, "--allow-collision", "NEW_LIMIT")


def test_only_the_branch_s_own_lines_get_warnings(project, verb):
    forked(project, FILES | {"CHANGELOG.md": "OLD_LIMIT is new\n"})
    commit(project, {"CHANGELOG.md": "OLD_LIMIT is new\nOLD_CHECK is fixed\n"})
    said = carry(project, verb, *RENAME).out
    assert "CHANGELOG.md:2" in said and "CHANGELOG.md:1" not in said


def test_a_name_that_the_rules_miss_gets_a_warning(project, verb):
    commit(forked(project), {"a.cc": "int d = OLD_CHECK(OLD_LIMIT);\n"})
    said = carry(project, verb, "--rename", "OLD_CHECK=NEW_CHECK").out
    assert "a.cc:1:19: warning: the branch uses OLD_LIMIT, which upstream no longer" in said


def test_a_retirement_in_upstream_s_settings_is_carried_too(project, verb):
    settings = '[rules.gone]\nkind = "retire"\ninline = ["OLD_LIMIT"]\n'
    forked(project, FILES, ("--inline", "OLD_LIMIT"), {"pdrefactor.toml": settings})
    commit(project, {"a.cc": "int d = OLD_LIMIT;\n"})
    assert "warning" not in carry(project, verb).out
    assert project.read("a.cc") == "int d = 4;\n"


def test_a_swap_that_the_branch_has_made_too_is_not_made_again(project, verb):
    swap = ("--rename", "OLD_A=OLD_B", "--rename", "OLD_B=OLD_A")
    forked(project, {"lib.h": "#define OLD_A 1\n#define OLD_B 2\n"}, swap)
    project.run("apply", *swap)
    commit(project, {"a.cc": "int one = OLD_B;\n"})
    assert "changed twice" in refuses(project, verb, *swap)


def test_upstream_removes_the_working_folder(project, verb):
    forked(project, FILES | {"sub/a.txt": "a\n"}).git("checkout", "-q", "main")
    project.git("rm", "-q", "sub/a.txt")
    commit(project, {})
    project.git("checkout", "-q", "topic")
    commit(project, {"CHANGELOG": "OLD_LIMIT is new\n"})
    assert "CHANGELOG:1" in carry(project, verb, *RENAME, folder="sub").out


def test_git_settings_do_not_change_the_result(project, verb):
    commit(forked(project), {"user.cc": EDITED})
    settings = {"merge.ff": "only", "rebase.backend": "apply", "sequence.editor": "false"}
    for key, value in (settings | {"rebase.missingCommitsCheck": "error"}).items():
        project.git("config", key, value)
    carry(project, verb, *RENAME)
    assert project.read("user.cc") == renamed(EDITED)


def test_upstream_cannot_name_a_formatter_in_the_checkout(project, verb):
    settings = f"clang-format = '{project.root.resolve() / 'clang-format'}'\n{SETTINGS}"
    commit(forked(project, upstream={"pdrefactor.toml": settings}), {"user.cc": EDITED})
    assert "must not name a project file" in refuses(project, verb)


def test_an_unknown_upstream_is_refused(project, verb):
    run = forked(project).run(verb, "mian", *RENAME)
    assert run.status == 2 and "'mian' is no commit" in run.err


def test_a_definition_that_upstream_changed_is_not_inlined_as_it_was(project, verb):
    start(project, FILES)
    project.git("branch", "topic")
    changed = commit(project, {"lib.h": HEADER.replace("4", "64")})
    project.apply("--inline", "OLD_LIMIT", "--save")
    commit(project, {})
    project.git("checkout", "-q", "topic")
    commit(project, {"new.cc": "int d = OLD_LIMIT;\n"})
    run = project.run(verb, "main")
    assert (run.status, f"git {verb} {changed[:12]}" in run.err) == (2, True), run.text
    project.git(verb, changed)
    assert project.run(verb, "main").status == 0
    assert project.read("new.cc") == "int d = 64;\n"


def test_a_new_name_that_upstream_has_taken_since_is_named(project, verb):
    forked(project, upstream={"more.h": "#define NEW_C 4\n"})
    commit(project, {"new.cc": "#define OLD_C 3\n"})
    assert "which upstream defines in more.h" in project.run(verb, "main", *RENAME).out
