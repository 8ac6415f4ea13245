import re
import sys

import pytest

import refactor
from tests.support import CHECKOUT, succeed

PAGE = (CHECKOUT / "docs/api.md").read_text()
SOURCE = "#define OLD_A 0\nint main() { return OLD_A; }\n"
RENAMED = SOURCE.replace("OLD", "NEW").encode()


def test_the_example_in_the_docs_plans_verifies_and_writes(project, need):
    need("g++")
    project.write({"pdrefactor.toml": '[targets.main]\nsources = ["main.cc"]\n', "main.cc": SOURCE})
    example = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    printed = succeed([sys.executable, "-c", example], project.root.parent).out
    assert "change OLD_A -> NEW_A main.cc" in printed
    assert "+#define NEW_A 0" in printed
    assert project.files()["main.cc"] == RENAMED


def test_every_public_name_is_documented():
    for name in refactor.__all__:
        assert f"`{getattr(refactor, name).__name__}" in PAGE


def test_planning_reads_a_commit_or_an_overlay(project):
    project.write({"lib/pdrefactor.toml": "", "lib/a.cc": SOURCE, "lib/b.h": "OLD_A"}).commit()
    project.write({"lib/a.cc": ""})
    settings = refactor.load_settings(project / "lib", rename="OLD_*=NEW_*")
    commit = refactor.GitTree(project / "lib", "HEAD")
    migration = refactor.plan_migration(settings, files=commit)
    assert migration.changed == {"a.cc": RENAMED, "b.h": b"NEW_A"}
    with pytest.raises(refactor.UserError, match=r"a\.cc was edited"):
        migration.write()
    overlay = refactor.Overlay({"b.h": b"", "c.h": b"OLD_A"}, commit)
    assert list(refactor.plan_migration(settings, files=overlay).changed) == ["a.cc", "c.h"]


def test_a_refused_migration_is_not_written(project):
    project.write({"a.h": "#define A 1\n#define B 2\n"})
    migration = refactor.plan_migration(refactor.load_settings(project.root, rename=["A=B"]))
    assert migration.is_refused
    with pytest.raises(refactor.UserError, match="nothing was written"):
        migration.write()
