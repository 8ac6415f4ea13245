import tomllib

import pytest

from tests.support import FAMILY, table

HEADER = {"a.h": "#define PT_A 1\nint a = PT_A;\n"}
OWN_RULE = '[rules.mine]\nkind = "rename"\nnames = { X_A = "Y_A" }\n'


def active(project):
    return set(project.run("rules").out.split())


@pytest.mark.parametrize(
    "settings",
    **table(
        empty="",
        commented="# ours\nexclude = [ 'gen' ]   # generated\n\n[verify]\ntimeout = 20\n",
        no_packs="packs = []",
        own_rule=OWN_RULE,
        selected='select = ["mine"]\n' + OWN_RULE,
        inline='rules = { mine = { kind = "rename", names = { X_A = "Y_A" } } }\n',
        windows="\ufeff# ours\r\n" + OWN_RULE.replace("\n", "\r\n"),
    ),
)
def test_the_hook_enforces_a_saved_rule_and_the_others_stay(project, settings):
    paddle = {"k.cc": "#include <paddle/extension.h>\n"}
    project.write(HEADER | paddle | {"pdrefactor.toml": settings}).commit()
    before, rules = project.files(), active(project)
    project.apply(*FAMILY, "--save")
    saved = project.read("pdrefactor.toml")
    assert rules - {"No", "rules", "are", "active."} <= active(project)
    assert ("pt-register" in rules) == ("pt-register" in active(project))
    assert all(line in saved for line in settings.splitlines() if "#" in line)
    assert saved.count("\r\n") == (saved.count("\n") if "\r" in settings else 0)
    project.run("undo")
    assert project.files() == before
    project.apply(*FAMILY, "--save")
    project.write({"b.cc": "int b = PT_A;\n"}).apply("b.cc")
    assert project.read("b.cc") == "int b = PD_A;\n"


def test_a_new_settings_file_is_part_of_the_patch_and_of_the_undo(project):
    project.write(HEADER).commit()
    assert "+++ b/pdrefactor.toml" in project.leaves_alone(*FAMILY, "--save", "--dry-run").out
    project.apply(*FAMILY, "--save", "--deprecate")
    [rule] = tomllib.loads(project.read("pdrefactor.toml"))["rules"].values()
    assert rule == {
        "kind": "rename",
        "keep-alias": True,
        "deprecate": True,
        "names": {"PT_*": "PD_*"},
    }
    project.leaves_alone()
    project.run("undo")
    assert list(project.files()) == ["a.h"]


def test_retirements_and_call_shapes_are_saved(project):
    project.write({"a.h": '#define F(a, b) a\n#define Q(x) "x=" x\n#ifdef G\n#endif\nF(1, 2)\n'})
    project.commit().apply(
        *("--rename", "F(a, b)=H(b, a)", "--never-defined", "G"),
        *("--replace", 'Q(x)="x=" x', "--save"),
    )
    project.write({"b.cc": '#ifdef G\nint g;\n#endif\nint f = F(1, 2);\nauto q = Q("q");\n'})
    project.apply("b.cc")
    assert project.read("b.cc") == 'int f = H(2, 1);\nauto q = "x=" "q";\n'


def test_nothing_is_saved_with_a_refused_change_or_without_a_rule(project):
    project.write({"a.h": "#define PT_A 1\n#define PD_A 2\n"}).refuses(*FAMILY, "--save")
    assert "no rule on the command line" in project.leaves_alone("--save", status=2).err


def test_a_layout_that_would_change_its_meaning_is_refused(project):
    dotted = 'rules.mine.kind = "rename"\nrules.mine.names.X_A = "Y_A"\n'
    project.write(HEADER | {"pdrefactor.toml": dotted})
    assert "[rules.ID]" in project.leaves_alone(*FAMILY, "--save", status=2).err


@pytest.mark.parametrize("settings", ["", "exclude = ['gen']  # ours\n", OWN_RULE])
@pytest.mark.parametrize("option", ["--exclude", "-I"])
def test_what_the_run_left_out_stays_out_for_the_hook(project, settings, option):
    project.write(HEADER | {"pdrefactor.toml": settings, "vendor/b.h": "int b = PT_A;\n"})
    project.apply(*FAMILY, "--save", option, "vendor")
    project.leaves_alone()
    assert project.read("vendor/b.h") == "int b = PT_A;\n"


@pytest.mark.parametrize(
    ("files", "is_listed"),
    **table(
        other_project=({}, False),
        paddle_header=({"k.cc": '#include "paddle/extension.h"\n'}, True),
        named_in_the_settings=({"pdrefactor.toml": 'ignore = ["instantiate"]\n'}, True),
    ),
)
def test_the_paddle_pack_is_listed_only_where_it_is_used(project, files, is_listed):
    project.write({"a.h": "#define OLD_A 1\n", **files}).apply("--rename", "OLD_*=NEW_*", "--save")
    project.write({"b.h": "#define PT_DECLARE_THREAD(x) x\n"}).apply()
    assert ("PD_DECLARE_THREAD" in project.read("b.h")) == is_listed


@pytest.mark.parametrize(
    "patterns",
    **table(
        swap=["A_X=B_X", "B_X=A_X"],
        swap_of_families=["A_*=B_*", "B_*=A_*"],
        chain=["A_X=B_X", "B_X=C_X"],
        arguments=["SUB(x, y)=SUB(y, x)"],
    ),
)
def test_a_rule_that_the_next_run_would_apply_again_is_not_saved(project, patterns):
    project.write(
        {"a.h": "#define A_X 1\n#define B_X 2\n#define SUB(x, y) x-y\nint a = SUB(1, 2);\n"}
    )
    options = [word for pattern in patterns for word in ("--rename", pattern)]
    assert "again" in project.refuses(*options, "--save").err
    assert project.run("apply", *options).status == 0
