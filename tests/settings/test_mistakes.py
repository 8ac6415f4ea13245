import pytest

from tests.support import table

RULE = '[rules.r]\nkind = "rename"\nnames = { A = "B" }\n'

SETTINGS = table(
    top_key=('exlcude = ["a"]', "exlcude: unknown key", "'exclude'"),
    rule_key=(RULE + "coments = false", "rules.r.coments", "'comments'"),
    kind=(RULE.replace('"rename"', '"renmae"'), "rules.r.kind", "'rename'"),
    misspelt_kind=(RULE.replace("kind", "knid"), "rules.r.knid", "'kind'"),
    pack=('packs = ["padle"]', "packs", "'paddle'"),
    selection=('select = ["instantiat"]', "select", "'instantiate'"),
    wrong_type=('exclude = "a"', "exclude", "must be a list"),
    pattern=(RULE.replace("A =", '"A*" ='), 'rules.r.names."A*"', "exactly one *"),
    no_names=('[rules.r]\nkind = "rename"', "rules.r.names", "missing"),
    syntax=("exclude = [", "not valid TOML", ""),
    nesting=("a = " + "[" * 100_000, "not valid TOML", ""),
    encoding=("# é".encode("latin-1"), "not UTF-8", "Save it"),
    later_format=("format-version = 2", "format-version", "Upgrade"),
    target_key=('[targets.t]\nsource = ["a.cc"]', "targets.t.source", "'sources'"),
    shell_line=('[verify]\ngenerate = ["make gen"]', "verify.generate", "list of lists"),
    extension=("[extend.instantaite]", "extend.instantaite", "'instantiate'"),
    extension_key=("[extend.export]\nmacor = 'X'", "extend.export.macor", "'macro'"),
    own_formatter=('clang-format = "./clang-format"', "clang-format", "not a project file"),
)


@pytest.mark.parametrize(("text", "key", "advice"), **SETTINGS)
def test_a_mistake_in_the_settings_names_the_file_and_key(project, text, key, advice):
    run = project.write({"pdrefactor.toml": text, "a.h": "A\n"}).leaves_alone(status=2)
    for expected in ("pdrefactor.toml", key, advice):
        assert expected in run.err


@pytest.mark.parametrize(
    ("arguments", "advice"),
    **table(
        flag=(["--dryrun"], "--dry-run"),
        rule=(["--select", "pt-regster"], "'pt-register'"),
        pack=(["--rules", "padle"], "'paddle'"),
        output_format=(["--output-format", "sarf"], "'sarif'"),
        path=(["kernl.h"], "'kernel.h'"),
        glob=(["--exclude", "src/[a-Z]*"], "malformed"),
        no_new_name=(["--rename", "A"], "OLD=NEW"),
        half_a_shape=(["--rename", "A(x)=B"], "both sides"),
        twice=(["--rename", "A=B", "--rename", "A=C"], "renamed twice"),
        build_dir_alone=(["-p", "build"], "Add --verify"),
        nothing_to_verify=(["--verify"], "pass -p"),
    ),
)
def test_a_mistake_in_the_flags_says_what_to_do(project, arguments, advice):
    assert advice in project.write({"kernel.h": "A\n"}).leaves_alone(*arguments, status=2).err


def test_a_rule_file_as_windows_saves_it_gives_the_same_result(project):
    rules = "\ufeff" + RULE.replace("\n", "\r\n")
    project.write({"my rules.toml": rules, "a.h": "A\n"}).apply("--rules", "my rules.toml")
    assert project.read("a.h") == "B\n"


def test_settings_choose_among_packs_and_own_rules(project):
    settings = f'packs = ["paddle"]\nignore = ["instantiate"]\n{RULE}'
    listed = project.write({"pdrefactor.toml": settings}).run("rules").out.splitlines()
    assert [line.split()[0] for line in listed] == [
        "pt-register",
        "export",
        "cast-functor",
        "dll-fallback",
        "r",
    ]
