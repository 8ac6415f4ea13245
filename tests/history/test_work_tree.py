import pytest

from refactor import UserError
from refactor.history.repository import Repository
from refactor.history.work_tree import WorkTree
from tests.history.support import forked, head


def test_an_edit_made_while_commits_are_restated_stops_the_run(project):
    work_tree = WorkTree(Repository(forked(project).root))
    project.write({"lib.h": "mine\n"})
    with pytest.raises(UserError, match="uncommitted changes"):
        work_tree.move_to(head(project, "main"), "test")
    assert project.read("lib.h") == "mine\n"
