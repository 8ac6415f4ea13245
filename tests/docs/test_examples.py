"""Runs the examples of the README and of docs/, most of them on the sample project."""

import re
import shutil
from pathlib import Path

import pytest

from refactor.cli.help import _GROUPS
from tests.support import CHECKOUT, Project, execute, succeed

PAGES = {
    file.name: file.read_text(encoding="utf-8")
    for file in (CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")))
}
BLOCK = re.compile(r"^```(\w*)\n((?s:.*?))^```", re.M)
FILE = re.compile(r"^`(\S+)`.*:\n\n```\w+\n((?s:.*?))```", re.M)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)
EXITS_WITH_1 = re.compile(r"error:|Would make 1 change")
RENAME = ("--rename", "OLD_*=NEW_*")


def blocks(language):
    found = (match for page in PAGES.values() for match in BLOCK.findall(page))
    return [text for own, text in found if own == language]


INSTALL, TEST = (text.strip() for text in blocks("sh") if "-m venv" in text)
SCRIPTS = [
    *(text for text in blocks("sh") if "-m venv" not in text),
    *re.findall(r"\| `(pdrefactor .*)` \|", PAGES["how-to.md"]),
    *(f"pdrefactor apply {example}" for _, example, _ in _GROUPS),
]


@pytest.fixture
def sample(project, need):
    need("g++"), need("cmake"), need("sh")
    shutil.copytree(Path(__file__).with_name("sample"), project.root, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize("name", [name for name in PAGES if "```console" in PAGES[name]])
def test_a_session_prints_what_its_page_shows(project, need, name):
    need("g++")
    folder = project.write(dict(FILE.findall(PAGES[name]))).root
    steps = STEP.findall(PAGES[name])
    assert len(steps) == PAGES[name].count("\n$ ") > 0
    for command, shown in steps:
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        run = execute([need("sh"), "-c", f"exec 2>&1; {command}"], folder)
        expected = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(expected, run.out, re.S), f"$ {command}\n{run.out}"
        assert run.status == bool(EXITS_WITH_1.search(shown)), command


def prepare(sample, script):
    """Put the sample in the state that a script speaks of."""
    if "build.log" in script:
        sample.write({"src/sum.cc": sample.read("src/sum.cc").partition("template double")[0]})
    if "build" in script:
        succeed(["cmake", "-B", "build"], sample.root)
    if "build.log" in script:
        sample.write({"build.log": execute(["cmake", "--build", "build"], sample.root).stderr})
    if "--rules" in script:
        sample.write({"upgrade.toml": next(text for text in blocks("toml") if "OLD_*" in text)})
    if " main" in script:
        sample.commit().git("branch", "-M", "main")
        sample.git("branch", "topic")
        sample.apply(*RENAME, "--save")
        sample.commit().git("checkout", "-q", "topic")
        sample.write({"src/new.cc": "int a = OLD_SCALE(1, 2);\n"}).commit()


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script[:60])
def test_each_command_does_its_job(sample, script):
    prepare(sample, script)
    for command in script.splitlines():
        before, run = sample.files(), execute(["sh", "-c", command], sample.root)
        assert bool(run.status) == command.endswith("2>&1"), f"{command}\n{run.text}"
        if re.match(r"pdrefactor (apply|rebase)", command) and "the rest" not in command:
            assert sample.files() != before, command


@pytest.mark.parametrize("settings", blocks("toml"), ids=lambda text: text[:40])
def test_each_settings_file_is_accepted(sample, settings):
    run = sample.write({"pdrefactor.toml": settings, "build.log": "\n"}).run("apply")
    assert run.status == 0, run.text


def test_the_exemptions_exempt(project):
    (source,) = (text for text in blocks("cpp") if "pdrefactor: off" in text)
    project.write({"a.cc": source + "int c = OLD_A;\n"}).apply(*RENAME)
    assert project.read("a.cc") == source + "int c = NEW_A;\n"


def test_no_block_is_of_a_kind_that_no_test_runs():
    """tests/run/test_api.py runs the Python, and tests/cli/test_hook.py the YAML."""
    for page in PAGES.values():
        files = [text for _, text in FILE.findall(page)]
        others = {
            own
            for own, text in BLOCK.findall(page)
            if text not in files and "pdrefactor: off" not in text
        }
        assert others <= {"sh", "console", "toml", "python", "yaml"}


def test_every_link_leads_somewhere():
    for name, page in PAGES.items():
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page):
            file = CHECKOUT / ("" if name == "README.md" else "docs") / (path or name)
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(file.name, ""))
            anchors = {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
            assert file.exists() and anchor in {"", *anchors}, f"{name}: {path}#{anchor}"


def test_ci_runs_the_readmes_test_command():
    assert TEST in (CHECKOUT / ".ci/run").read_text().splitlines()


@pytest.mark.slow
def test_the_readmes_first_command_passes_in_a_fresh_clone(repository, tmp_path, need):
    shutil.copytree(repository.root, tmp_path / "clone")
    Project(tmp_path / "clone/fixtures").copy_fixtures()
    run = succeed([need("sh"), "-c", INSTALL], tmp_path / "clone", {"PYTHONPATH": ""})
    assert "target check_kernels: ran" in run.err
