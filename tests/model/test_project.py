"""What a rule sees of the project after an earlier rule has changed it."""

from refactor.model.project import Project, per_project
from refactor.plan import Draft


@per_project
def size_of(project, path):
    return len(project.read(path))


def test_a_remembered_answer_ends_when_a_rule_changes_the_project():
    project = Project(texts=None)
    project.advance({"a.h": Draft(b"", b"1")})
    assert size_of(project, "a.h") == 1
    project.advance({"a.h": Draft(b"", b"12")})
    assert size_of(project, "a.h") == 2
