import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from refactor.platforms import IS_WINDOWS
from refactor.verify import toolchain

pytest.register_assert_rewrite("tests.support")

from tests.support import CHECKOUT, Project  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--require-tools", action="store_true", help="Fail if a tool is missing.")
    parser.addoption("--require-gpu", action="store_true", help="Fail if there is no GPU.")
    parser.addoption("--slow", action="store_true", help="Add long tests, installations and Wine.")
    parser.addoption("--processes", action="store_true", help="Start Python for every run.")


def pytest_configure(config):
    Project.runs_in_process = not config.getoption("--processes")
    if sys.dont_write_bytecode and not IS_WINDOWS:  # or each process compiles the program anew
        os.environ["PYTHONDONTWRITEBYTECODE"] = ""
        os.environ["PYTHONPYCACHEPREFIX"] = str(CHECKOUT / ".cache/bytecode")
    # A job in the background ignores this signal, and so would the programs that tests start.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_AUTHOR_NAME="Test",
        GIT_AUTHOR_EMAIL="test@example.invalid",
        GIT_COMMITTER_NAME="Test",
        GIT_COMMITTER_EMAIL="test@example.invalid",
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Symbolic links take a privilege on Windows, and Wine only pretends to make them."""
    with pytest.MonkeyPatch.context() as patch:
        if IS_WINDOWS:
            patch.setattr(Path, "symlink_to", lambda *_, **__: pytest.skip("needs POSIX"))
        return (yield)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def need(pytestconfig):
    """Return a tool's path. Without the tool the test skips, or fails under --require-tools."""
    finders = {"nvcc": toolchain.nvcc(), "mingw": toolchain.mingw(), "wine": toolchain.wine()}

    def find(name):
        if isinstance(name, Path):
            found = name if name.exists() else None
        else:
            found = finders[name].find() if name in finders else shutil.which(name)
        if not found:
            give_up = pytest.fail if pytestconfig.getoption("--require-tools") else pytest.skip
            give_up(f"{name} is not installed; .ci/run shows how")
        return found

    return find


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository with this checkout's files as they stand, committed or not."""
    copy = Project(tmp_path_factory.mktemp("repository"))
    for name in ("refactor", "rules"):
        litter = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / name, copy / name, ignore=litter)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, copy / name)
    return copy.commit()


@pytest.fixture
def newest_git(need, monkeypatch):
    """Put conda-forge's git before the system's."""
    folder = need(CHECKOUT / ".cache/git/bin/git").parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
