import pytest

from tests.docs.test_examples import blocks
from tests.support import Project, execute, succeed

pytestmark = pytest.mark.xdist_group("hook")  # so that the hook is installed once

REGISTRY = (
    "#define PD_REGISTER_KERNEL(k) Inner k;\n#define PD_REGISTER_BUILTIN_KERNEL(k) Outer k;\n"
)
STRAGGLER = "PT_REGISTER_KERNEL(a)\nPD_REGISTER_KERNEL(b)\n"
MENDED = STRAGGLER.replace("PT_", "PD_")


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("pre-commit")


@pytest.fixture
def hooked(project, repository, store, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(store))

    def install(hook, files):
        revision = repository.git("rev-parse", "HEAD").strip()
        config = blocks("yaml")[0].replace("/path/to/pdrefactor", str(repository.root))
        config = config.replace("COMMIT", f"'{revision}'").replace("id: pdrefactor", hook)
        project.write({**files, ".pre-commit-config.yaml": config}).commit()
        succeed(["pre-commit", "install"], project.root)

    return install


def try_commit(project, files):
    project.write(files).git("add", "-A")
    return execute(["git", "commit", "-m", "Change"], project.root)


def test_the_hook_mends_stragglers_and_moves_nothing_aside(project, hooked, store):
    hooked("id: pdrefactor", {"registry.h": REGISTRY, "old.cc": STRAGGLER})
    staged = ["a.cc", "b.kps", "c.h.in", "é d.cu"]
    assert try_commit(project, dict.fromkeys(staged, STRAGGLER)).status == 1
    assert [project.read(path) for path in staged] == [MENDED] * 4
    assert (project.read("registry.h"), project.read("old.cc")) == (REGISTRY, STRAGGLER)
    assert try_commit(project, {}).status == 0
    assert list(store.rglob("libcst"))
    assert not list(store.rglob("nvidia*"))


def test_the_checking_hook_refuses_and_writes_nothing(project, hooked):
    hooked("id: pdrefactor-check", {"registry.h": REGISTRY})
    run = try_commit(project, {"a.cc": STRAGGLER})
    assert (run.status, project.read("a.cc")) == (1, STRAGGLER)
    assert "a.cc:1:1: PT_REGISTER_KERNEL -> PD_REGISTER_KERNEL" in run.text
    assert try_commit(project, {"a.cc": MENDED}).status == 0


def test_excludes_hold_in_the_hook(project, hooked):
    hooked("id: pdrefactor", {"registry.h": REGISTRY, "pdrefactor.toml": 'exclude = ["vendor/"]\n'})
    assert try_commit(project, {"vendor/a.cc": STRAGGLER}).status == 0


def test_the_hook_sees_a_definition_that_is_not_staged(project, hooked):
    hooked("id: pdrefactor", {"registry.h": REGISTRY.replace("PD_REGISTER_K", "PT_REGISTER_K")})
    run = try_commit(project, {"a.cc": STRAGGLER})
    assert (run.status, project.read("a.cc")) == (1, STRAGGLER)
    assert "registry.h:1:9: PT_REGISTER_KERNEL is defined here" in run.text


def test_a_staged_file_is_never_an_option_or_a_workflow_command(project, hooked):
    hooked(
        "{id: pdrefactor, args: [--rename, A_X=B_X, --strict]}",
        {"--strict": "A_X\n", "b.h": "#define B_X"},
    )
    staged = ["--verify", "::error::x.h", "-j"]
    run = try_commit(project, dict.fromkeys(staged, "A_X\n"))
    assert [project.read(path) for path in [*staged, "--strict"]] == ["B_X\n"] * 3 + ["A_X\n"]
    assert not any(line.lstrip().startswith("::") for line in run.text.splitlines())
    assert "Nothing was written: 1 warning" in try_commit(project, {"a.patch": "A_X\n"}).text
    try_commit(project, {"--strict": "A_X A_X\n", "a.patch": ""})
    assert project.read("--strict") == "B_X B_X\n"


def test_the_hook_in_a_linked_work_tree_minds_what_git_ignores(project, hooked, tmp_path):
    files = {"lib/pdrefactor.toml": "", "lib/registry.h": REGISTRY, ".gitignore": "/lib/old/\n"}
    hooked("id: pdrefactor", files)
    project.git("worktree", "add", "-q", tmp_path / "linked")
    ignored = "#define PT_REGISTER_KERNEL(k) Old k;\n"
    linked = Project(tmp_path / "linked").write({"lib/old/registry.h": ignored})
    try_commit(linked, {"lib/a.cc": STRAGGLER})
    assert (linked.read("lib/a.cc"), linked.read("lib/old/registry.h")) == (MENDED, ignored)
