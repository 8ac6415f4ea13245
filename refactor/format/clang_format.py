"""Finds clang-format and its style, and runs it."""

import html
import re
import subprocess
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from refactor.errors import UserError
from refactor.platforms import find_program

_TIME_LIMIT = 15  # seconds for one call; its time can explode with the number of #if branches
_REPLACEMENT = re.compile(rb"<replacement offset='(\d+)' length='(\d+)'>(.*?)</replacement>", re.S)
# These passes change tokens, and take two thirds of the time. Old releases cannot inherit a style.
_LAYOUT_ONLY = (
    "BasedOnStyle: InheritParentConfig,"
    " FixNamespaceComments: false, SortIncludes: false, SortUsingDeclarations: false"
)
_FAR_REACHING = re.compile(
    rb"(?:DerivePointerAlignment|AutoDetectBinPacking|AcrossEmptyLines): +true"
    rb"|AlignConsecutive\w+:\s+(?:Enabled: +true|true|Consecutive|Across)"
    rb"|OverEmptyLines: +[1-9]|MacroBlockBegin: +'?[^' ]"
)
_FLAT_DIRECTIVES = re.compile(rb"IndentPPDirectives: +None")
STYLE_FILES = (".clang-format", "_clang-format")

LayoutEdit = tuple[int, int, bytes]  # a start, an end, and the new text with `\n` for line ends


class FormatterFailed(Exception):
    """clang-format did not give a result."""


def find_clang_format(name: str | None) -> str:
    """Find the clang-format that the user names, or else the one installed with this tool."""
    if name is None:
        # The wheel's own launcher starts a second Python for every call.
        wheel = find_spec("clang_format")
        folder = Path(wheel.origin).parent / "data" / "bin" if wheel and wheel.origin else None
        found = find_program("clang-format", folder)
    else:
        found = find_program(name)
    if not found:
        advice = "Install it, name another with --clang-format, or pass --no-format."
        raise UserError(f"cannot find the formatter '{name or 'clang-format'}'", advice)
    return found


def style_file(folder: Path) -> Path | None:
    return _nearest_style_file(folder, STYLE_FILES)


def ignore_file(folder: Path) -> Path | None:
    return _nearest_style_file(folder, [".clang-format-ignore"])


def _nearest_style_file(folder: Path, names: Sequence[str]) -> Path | None:
    files = (parent / name for parent in (folder, *folder.parents) for name in names)
    return next((file for file in files if file.is_file()), None)


class ClangFormat:
    """The program, with the style of one style file."""

    def __init__(self, binary: str | None, style: Path) -> None:
        """Find the program, and read from the style whether excerpts and batches are safe.

        `binary` is the user's own clang-format, or None for the bundled one. Some options, such as
        DerivePointerAlignment, make a line's layout depend on the whole file. A batch joins
        excerpts of several files, so that one call formats them all.
        """
        self._program = find_clang_format(binary)
        # The bundled one takes the style file with its token-changing passes off. The user's may be
        # too old to inherit a style, and takes the file as it is.
        self._style = "file" if binary else f"{{{_LAYOUT_ONLY}}}"
        try:
            # Any name of a C++ file beside the style file makes clang-format read that style.
            options = self._run_on_text(
                style.with_name("a.cc"), self._style, ["-dump-config"], text=b""
            )
        except FormatterFailed:
            self.needs_whole_file, self.takes_batches = True, False
        else:
            self.needs_whole_file = bool(_FAR_REACHING.search(options))
            # Indented directives depend on the include guard, which is known by its place in the
            # file, and a batch would change that place.
            is_local = not self.needs_whole_file and bool(_FLAT_DIRECTIVES.search(options))
            self.takes_batches = is_local and not binary  # other releases may look further

    def replacements(
        self, file: Path, text: bytes, lines: Iterable[tuple[int, int]], *, only_cpp: bool = False
    ) -> list[LayoutEdit]:
        """Run clang-format on (first, last) ranges of lines, and give the edits that it would make.

        `lines` count from 0. With `only_cpp`, a header that reads as Objective-C raises
        FormatterFailed.
        """
        style = f"{{{_LAYOUT_ONLY}, Language: Cpp}}" if only_cpp else self._style
        options = ["-output-replacements-xml", *(f"-lines={a + 1}:{b + 1}" for a, b in lines)]
        output = self._run_on_text(file, style, options, text)
        # For a file that `.clang-format-ignore` names, no XML is the right answer.
        if b"</replacements>" not in output and not _is_ignored(file, output):
            raise FormatterFailed("it gave no answer")
        found = _REPLACEMENT.findall(output)
        return [
            (int(at), int(at) + int(length), _without_xml_escapes(new)) for at, length, new in found
        ]

    def _run_on_text(self, file: Path, style: str, options: list[str], text: bytes) -> bytes:
        """Run clang-format on some text as if it were `file`. May raise FormatterFailed."""
        command = [self._program, f"-style={style}", f"-assume-filename={file}", *options]
        try:
            run = subprocess.run(
                command, input=text, capture_output=True, timeout=_TIME_LIMIT, check=False
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise FormatterFailed(getattr(error, "strerror", "it ran out of time")) from None
        if run.returncode:
            cause = run.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise FormatterFailed(cause or f"it ended with status {run.returncode}")
        return run.stdout


def _is_ignored(file: Path, output: bytes) -> bool:
    """Whether clang-format seems to have skipped a file because of a `.clang-format-ignore`.

    It then prints nothing or the text itself, and not its XML list of `<replacements>`.
    """
    return b"<replacements" not in output and bool(ignore_file(file.parent))


def _without_xml_escapes(text: bytes) -> bytes:
    """Undo XML's escapes, and end lines with LF. Latin-1 carries all other bytes through."""
    return html.unescape(text.decode("latin-1")).encode("latin-1").replace(b"\r\n", b"\n")
