"""A project on disk, and the real command line run on it."""

import gc
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from codecs import BOM_UTF8
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
import tree_sitter
import tree_sitter_cpp

from refactor import Overlay, load_settings, plan_migration
from refactor.cli import main
from refactor.platforms import IS_WINDOWS

CHECKOUT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "refactor"]
FAMILY = ("--rename", "PT_*=PD_*")
# Without CMake's trial compiles, which take longer than all else in a small project.
C_PROJECT = "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_C_COMPILER_FORCED ON)\nproject(p C)\n"
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="needs POSIX")
_PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


class Run(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self):
        return self.stdout.decode(errors="replace")

    @property
    def err(self):
        return self.stderr.decode(errors="replace")

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.stdout)


def seeds(number, *, quick):
    """Those past the first `quick` run only with --slow."""
    return slow_after(quick, range(number))


def slow_after(quick, values):
    """Mark the values past the first `quick`, so that they run only with --slow."""
    return [pytest.param(v, marks=[pytest.mark.slow] * (n >= quick)) for n, v in enumerate(values)]


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def execute(command, folder, variables=None, stdin=b"", **options):
    if IS_WINDOWS and "preexec_fn" in options:
        pytest.skip("needs POSIX")
    if IS_WINDOWS and not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | (variables or {}),
        input=stdin,
        capture_output=True,
        timeout=1200,
        **options,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def succeed(command, folder, variables=None):
    run = execute(command, folder, variables)
    assert run.status == 0, run.text
    return run


def on_a_terminal(project, *arguments, **variables):
    ours, theirs = pytest.importorskip("pty", reason="needs POSIX", exc_type=ImportError).openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "LINES": "40", **variables}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen = b""
    with subprocess.Popen([*COMMAND, *arguments], cwd=project.root, env=environment, **streams):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has closed
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    return screen.decode()


def execute_in_process(arguments, folder, stdin=b""):
    """Starting Python takes longer than most runs do."""
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
    with chdir(folder), pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        for name, stream in (streams | {"stdin": io.TextIOWrapper(io.BytesIO(stdin))}).items():
            patch.setattr(sys, name, stream)
        patch.setattr(gc, "freeze", lambda: None)  # or no run's garbage would ever be freed
        patch.setattr(sys, "argv", ["pdrefactor", *map(str, arguments)])
        main()
    return Run(int(ending.value.code), *(stream.detach().getvalue() for stream in streams.values()))


class Project:
    runs_in_process = False

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, path):
        return self.root / path

    def write(self, files):
        for path, content in files.items():
            (self / path).parent.mkdir(parents=True, exist_ok=True)
            (self / path).write_bytes(as_bytes(content))
        return self

    def copy_fixtures(self):
        litter = shutil.ignore_patterns("build", "generated", "__pycache__", ".*_cache")
        shutil.copytree(CHECKOUT / "fixtures", self.root, dirs_exist_ok=True, ignore=litter)
        return self

    def read(self, path):
        return (self / path).read_bytes().decode()

    def files(self):
        return {
            file.relative_to(self.root).as_posix(): file.read_bytes()
            for file in self.root.rglob("*")
            if file.is_file() and {".git", ".pdrefactor"}.isdisjoint(file.parts)
        }

    def git(self, *arguments):
        return succeed(["git", *arguments], self.root).out

    def commit(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")
        return self

    def run(self, *arguments, folder=".", **options):
        if self.runs_in_process and options.keys() <= {"stdin"}:
            run = execute_in_process(arguments, self / folder, **options)
        else:
            run = execute([*COMMAND, *arguments], self / folder, **options)
        assert "Traceback" not in run.err, run.err
        if IS_WINDOWS and re.search(r"cannot find (a C\+\+ compiler|g\+\+|gcc)", run.err):
            pytest.skip("g++ is not installed")
        return run

    def apply(self, *arguments):
        """Apply, and check that a second run finds nothing and that no syntax error is new."""
        before = self.files()
        run = self.run("apply", *arguments)
        assert run.status == 0, run.text
        after = self.files()
        again = self.run("apply", *arguments)
        assert (again.status, self.files()) == (0, after), again.text
        for path in (p for p in after if p.endswith((".h", ".cc")) and after[p] != before.get(p)):
            assert keeps_parsing(before.get(path, b""), after[path]), path
        return run

    def leaves_alone(self, *arguments, status=0):
        before = self.files()
        run = self.run("apply", *arguments)
        assert (run.status, self.files()) == (status, before), run.text
        return run

    def refuses(self, *arguments):
        return self.leaves_alone(*arguments, status=1)


def keeps_parsing(before, after):
    """If every choice of branches parsed, it still does."""
    return _parses(after) or not _parses(before)


def _parses(source):
    # tree-sitter knows no export macro, no enumerator's attribute and no call without a `;`.
    plain = re.sub(
        (
            rb"(?m)PADDLE_API|__attribute__\(\(.*\)\)|^(?<!=\n)(?<!=\r\n"
            rb") *[A-Z]\w*\([^;{}]*?\)(?=;?\r?$)"
        ),
        b"",
        source,
    )
    texts = (_with_branch(plain, number) for number in range(3))
    return not any(text is None or _PARSER.parse(text).root_node.has_error for text in texts)


def _with_branch(source, number):
    """Keep that branch of each conditional, or its last. None: they do not pair up."""
    stack = [[[]]]
    for line in re.sub(rb"\\\r?\n", b"", source.removeprefix(BOM_UTF8)).splitlines(True):
        keyword = re.match(rb"\s*#\s*(\w*)", line)
        if not keyword:
            stack[-1][-1].append(line)
        elif keyword[1].startswith(b"if"):
            stack.append([[]])
        elif keyword[1].startswith((b"el", b"endif")) and len(stack) == 1:
            return None
        elif keyword[1].startswith(b"el"):
            stack[-1].append([])
        elif keyword[1] == b"endif":
            branches = stack.pop()
            stack[-1][-1] += branches[min(number, len(branches) - 1)]
    return b"".join(stack[0][0]) if len(stack) == 1 else None


def plan_for(files, **options):
    """Plan in this process, which is quick enough for hundreds of generated projects."""
    contents = {str(path): as_bytes(content) for path, content in files.items()}
    with tempfile.TemporaryDirectory() as root:
        Project(Path(root)).write({p: contents[p] for p in contents if p == ".clang-format"})
        return plan_migration(load_settings(root, **options), files=Overlay(contents)).plan


def table(**cases):
    """Arguments for `parametrize` that name each case."""
    return {"argvalues": list(cases.values()), "ids": list(cases)}
