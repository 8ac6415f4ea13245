"""Windows' own Python, under Wine. .ci/install-windows-python installs it."""

import re
import shutil

import pytest

from tests.support import CHECKOUT, Project, execute, table

# Its server holds the first caller's pipes open.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wine")]
HOME = CHECKOUT / ".cache/windows"
# A process takes a second to start, so the other tests call main() in their own.
WITH_PROCESSES = [
    "tests/windows",
    "tests/verify/compilers/test_msvc.py",
    "tests/files/test_writing.py",
]
WITH_NVCC = [
    "tests/end_to_end/test_fixtures.py",
    "tests/end_to_end/test_gpu.py",
    "tests/rewrites/kernels/build_log/test_cuda_types.py",
]
REASONS_TO_SKIP = re.compile(r"needs POSIX|is not installed")


@pytest.fixture
def python(need, tmp_path):
    shutil.copytree(CHECKOUT / "rules", tmp_path / "site/pdrefactor_rules")
    variables = {"WINEPREFIX": str(HOME / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    variables["PYTEST_ADDOPTS"] = ""  # Wine lacks the tools that CI requires
    variables["PYTHONPATH"] = f"Z:{CHECKOUT};Z:{tmp_path / 'site'}"
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"Z:{HOME / 'bytecode'}"}
    command = [need("wine"), need(HOME / "python/python.exe"), "-m"]
    return lambda folder, *arguments: execute([*command, *arguments], folder, variables)


def test_the_fixtures_get_the_same_bytes_and_either_system_undoes_them(python, project, tmp_path):
    before = project.copy_fixtures().files()
    windows = Project(tmp_path / "windows").copy_fixtures()
    for command in (["apply", "--dry-run"], ["check"], ["macros"], ["rules"], ["apply"]):
        assert python(windows.root, "refactor", *command)[:2] == project.run(*command)[:2]
    assert windows.files() == project.files() != before
    assert python(project.root, "refactor", "undo").status == windows.run("undo").status == 0
    assert windows.files() == project.files() == before


@pytest.mark.parametrize(
    ("options", "fewest"),
    **table(
        with_processes=(["--processes", *WITH_PROCESSES], 50),
        all_others=(
            [f"--ignore={path}" for path in WITH_PROCESSES + WITH_NVCC],
            600,
        ),
    ),
)
def test_the_tests_that_need_no_git_or_compiler_pass(python, options, fewest):
    run = python(CHECKOUT, "pytest", "-q", "-p", "no:cacheprovider", *options)
    print(run.out)
    assert run.status == 0, run.text
    assert int(re.findall(r"(\d+) passed", run.out)[-1]) >= fewest
    assert all(map(REASONS_TO_SKIP.search, re.findall(r"(?m)^SKIPPED.*", run.out)))
