import pytest

from refactor.plan import Edit, Plan
from refactor.project import Project
from refactor.settings.load import Flags, load_settings
from refactor.workspace.files import Workspace

FILES = {"clue.h": "PT_A", "other.h": "QQ_A", "edited.h": "nothing yet"}


@pytest.mark.parametrize(
    ("needles", "found"),
    [
        (["PT_A"], ["clue.h", "edited.h"]),
        (["QQ_A"], ["other.h"]),
        (["PT_A", "QQ_A"], ["clue.h", "edited.h", "other.h"]),
        (["_A"], ["clue.h", "edited.h", "other.h"]),
    ],
)
def test_a_shortlist_changes_no_result(project, needles, found):
    root, plan = project.write(FILES).root, Plan()
    view = Project(Workspace(load_settings(root, Flags(rename=["A=B"])), [root]), plan)
    view.shortlist(["PT_"])
    plan.drafts["edited.h"] = view.draft("edited.h").edited([Edit("edited.h", 0, 0, b"PT_A")], "r")
    assert list(view.search(needles)) == found
