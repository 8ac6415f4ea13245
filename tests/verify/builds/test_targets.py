import shutil

from refactor import load_settings
from refactor.plan import Plan
from refactor.progress import Progress
from refactor.run.migration import open_texts
from refactor.settings.build import VerifyFlags
from refactor.verify import toolchain
from refactor.verify.change import Change
from refactor.verify.verifier import Verifier
from tests.support import FAMILY, needs_posix

PROGRAM = '[targets.main]\nsources = ["main.cc"]\n'
WINDOWS = '[targets.exe]\nplatform = "windows"\nsources = ["main.cc"]\n'
MAIN = "#define PT_A 0\nint main() { return PT_A; }\n"


def test_a_program_that_fails_blocks_the_write(project):
    project.write({"pdrefactor.toml": PROGRAM, "main.cc": MAIN.replace("0", "3")})
    assert "failed when run, exit status 3" in project.refuses(*FAMILY, "--verify").err
    assert project.write({"main.cc": MAIN}).run("apply", *FAMILY, "--verify").status == 0
    assert project.read("main.cc") == MAIN.replace("PT_", "PD_")


def test_require_gpu_fails_when_no_kernel_ran_on_one(project):
    project.write({"pdrefactor.toml": PROGRAM, "main.cc": MAIN})
    assert "no kernel ran on a GPU" in project.refuses(*FAMILY, "--verify", "--require-gpu").err


def test_a_missing_nvcc_shows_the_places_tried_and_the_remedy(project):
    project.write({"pdrefactor.toml": PROGRAM.replace(".cc", ".cu"), "main.cu": MAIN})
    run = project.run("verify", variables={"CUDACXX": "/no/nvcc"})
    assert run.status == 2
    for expected in ("cannot find nvcc", "$CUDACXX (/no/nvcc)", "pip install 'cuda-toolkit["):
        assert expected in run.err


def test_a_missing_compiler_shows_the_places_tried_and_the_remedy(project):
    project.write({"pdrefactor.toml": PROGRAM, "main.cc": MAIN})
    run = project.run("verify", variables={"PATH": "/nowhere", "CXX": ""})
    assert run.status == 2
    for expected in ("$CXX (not set)", "g++ on PATH", "clang++ on PATH", "apt-get install g++"):
        assert expected in run.err


def test_windows_targets_are_skipped_without_mingw(project, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    for name in ("g++", "as", "ld"):
        (tools / name).symlink_to(shutil.which(name))
    project.write({"pdrefactor.toml": PROGRAM + WINDOWS, "main.cc": MAIN})
    run = project.run("verify", variables={"PATH": str(tools), "CXX": "g++"})
    assert (run.status, "target exe: skipped, needs MinGW" in run.out) == (0, True)


@needs_posix
def test_commands_run_only_in_verification_and_never_through_a_shell(project, tmp_path):
    name = f"{tmp_path}/$HOME; a b"
    generate = f'[verify]\ngenerate = [["touch", "{name}", "made.txt"]]\nlauncher = "env"\n'
    project.write({"pdrefactor.toml": generate + PROGRAM, "main.cc": MAIN})
    for command in (["check", *FAMILY], ["apply", *FAMILY], ["doctor"], ["rules"], ["undo"]):
        project.run(*command)
    assert not (tmp_path / "$HOME; a b").exists()
    assert project.run("verify").status == 0
    assert (tmp_path / "$HOME; a b").exists()
    assert not (project / "made.txt").exists()


def test_a_unit_of_a_declared_target_must_build_even_if_it_never_did(project):
    library = '[targets.lib]\nkind = "library"\nsources = ["lib.cc"]\n'
    project.write({"pdrefactor.toml": PROGRAM + library, "main.cc": MAIN, "lib.cc": "oops"})
    run = project.refuses(*FAMILY, "--verify", "--output-format", "json")
    blamed = [finding["path"] for finding in run.json["findings"] if finding["severity"] == "error"]
    assert "lib.cc" in blamed


def test_a_tool_that_is_installed_during_a_run_is_not_noticed(project, monkeypatch, need):
    need("g++")
    settings = (
        '[targets.a]\nsources = ["a.cc"]\n[targets.w]\nsources = ["a.cc"]\nplatform = "windows"'
    )
    project.write({"pdrefactor.toml": settings, "a.cc": "int main() {}\n"})
    with monkeypatch.context() as patch:
        patch.setattr(toolchain, "mingw", lambda: toolchain.Tool("MinGW", [], "install it"))
        verifier = Verifier(loaded := load_settings(project.root), VerifyFlags())
    result = verifier.verify(Change(project.root, Plan(), open_texts(loaded)), Progress())
    assert [target.stage.value for target in result.targets] == ["ran", "skipped"]
