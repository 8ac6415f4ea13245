"""Each limit of docs/limits.md, under a cap that turns a runaway into a failure."""

import pytest

from tests.support import table

resource = pytest.importorskip("resource", reason="needs POSIX")
DEFINE = "#define PT_A(x) x\n"
STYLE = {".clang-format": "BasedOnStyle: Google\n"}
RENAME, INLINE = ("--rename", "PT_*=PD_LONGER_*"), ("--inline", "PT_*")


def nested(depth):
    return f"{DEFINE}int a = {'PT_A(' * depth}1{')' * depth};\n"


def doubling(leaf):
    steps = "".join(f"#define PT_{n + 1} PT_{n} PT_{n}\n" for n in range(40))
    return f"#define PT_0 {leaf}\n{steps}int a = PT_40 1;\n"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    ("text", "options", "said"),
    **table(
        call_depth=pytest.param(
            nested(20_000),
            ("--rename", "PT_A(a)=PD_A(a, 1)"),
            "more than 256 deep",
            marks=pytest.mark.slow,
        ),
        call_growth=pytest.param(
            nested(40),
            ("--rename", "PT_A(a)=PD_A(a, a)", "--allow-side-effects"),
            "more than 1 MiB",
            marks=pytest.mark.slow,
        ),
        inlined_call_depth=(nested(100_000), INLINE, "more than 256 deep"),
        expansion_depth=(nested(250), INLINE, "more than 100 deep"),
        expansion_size=(nested(40).replace(") x", ") x x x x"), INLINE, "larger than 1 MiB"),
        expansions_of_much=(doubling("x" * 1000), INLINE, "larger than 1 MiB"),
        expansions_of_nothing=(doubling(""), INLINE, "more than 20,000 expansions"),
        conditionals=(
            "#ifdef PT_A\n" * 20_000 + "#endif\n" * 20_000,
            ("--always-defined", "PT_A"),
            "more than 256 deep",
        ),
    ),
)
def test_a_refusal_names_the_place(project, text, options, said):
    run = project.write({"a.h": text}).run("apply", *options, preexec_fn=cap)
    assert (run.status, project.read("a.h")) == (1, text)
    assert any(line.startswith("a.h:") and said in line for line in run.text.splitlines())


def test_a_condition_too_long_to_follow_is_an_error(project):
    text = f"#if PT_A{' && B' * 20_000}\n#endif\n"
    run = project.write({"a.h": text}).run("apply", "--always-defined", "PT_A", preexec_fn=cap)
    assert (run.status, project.read("a.h"), "nests too deeply" in run.err) == (2, text, True)


def test_a_file_that_is_too_large_is_named(project):
    project.write({"a.h": DEFINE, "b.h": "int a = PT_A(1);\n" * 2_000_000})
    run = project.run("apply", "--strict", *RENAME, preexec_fn=cap)
    assert (run.status, "b.h: it is larger than the limit of 32 MiB" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("path", "text"),
    **table(
        statement=("b.cc", f"int a = @A(1){' + f(b, c)' * 200_000};\n"),
        name=("b.cc", f"int PT_{'a' * 5_000_000} = @A(1);\n"),
        python=("b.py", f'x = f"{{{"(" * 5000}y{")" * 5000}}}"  # @A\n'),
    ),
)
def test_the_rest_is_renamed(project, path, text):
    project.write(STYLE | {"a.h": DEFINE, path: text.replace("@", "PT_")})
    assert project.run("apply", *RENAME, preexec_fn=cap).status == 0
    assert project.read(path) == text.replace("@", "PD_LONGER_")


def test_python_too_deep_to_parse_is_left_with_a_warning(project):
    text = f'x = f"{{{"(" * 5000}PT_A{")" * 5000}}}"\n'
    run = project.write({"a.h": DEFINE, "b.py": text}).run("apply", *RENAME, preexec_fn=cap)
    assert (run.status, project.read("b.py"), "b.py:1" in run.err) == (0, text, True)


def test_a_formatter_that_hangs_is_given_up(project, tmp_path, monkeypatch):
    monkeypatch.setattr("refactor.format.clang_format._TIME_LIMIT", 1)
    (slow := tmp_path / "slow").write_text(
        '#!/bin/sh\ncase "$*" in *-lines*) exec sleep 99; esac\n'
    )
    slow.chmod(0o755)
    project.write(STYLE | {"a.h": DEFINE})
    run = project.run("apply", *RENAME, "--clang-format", slow)
    assert (run.status, "it ran out of time" in run.err) == (0, True)
    assert project.read("a.h") == "#define PD_LONGER_A(x) x\n"


def test_an_exclude_that_counts_from_the_current_folder_is_an_error(project):
    project.write({"pdrefactor.toml": "", "s/t/v/v.h": "#define OLD_A 1\n"})
    run = project.run("apply", "--rename", "OLD_*=NEW_*", "--exclude", "t/v/", folder="s")
    assert run.status == 2 and "--exclude /s/t/v" in run.err
    run = project.run("apply", "--rename", "OLD_*=NEW_*", "--exclude", "/s/t/v", folder="s")
    assert run.status != 2 and "OLD_A" in project.read("s/t/v/v.h")
