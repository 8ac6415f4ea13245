"""Which language a file is in."""

import posixpath
import re
from enum import Enum


class Language(Enum):
    """What a file is written in, as far as finding its comments and strings goes."""

    CPP = "C++"
    PYTHON = "Python"
    SCRIPT = "a language with # comments"
    PROSE = "documentation"
    OTHER = "other text"


HEADER_SUFFIXES = (
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".h++",
    ".cuh",
    ".inc",
    ".inl",
    ".ipp",
    ".tpp",
    ".tcc",
)
UNIT_SUFFIXES = (
    ".c",
    ".cc",
    ".cpp",
    ".cxx",
    ".c++",
    ".cu",
    ".hip",
    ".kps",
    ".xpu",
    ".cppm",
    ".ixx",
)
CPP_SUFFIXES = HEADER_SUFFIXES + UNIT_SUFFIXES
MAY_BE_C = (".c", ".h", ".inc", ".inl")

_DIALECT_SUFFIXES = (".mm", ".metal")
_TEMPLATE_SUFFIXES = (".in", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template")
_PROSE_SUFFIXES = (
    ".md",
    ".mdx",
    ".markdown",
    ".rst",
    ".txt",
    ".adoc",
    ".tex",
    ".html",
    ".dox",
    ".org",
)
_SCRIPT_SUFFIXES = (
    *(".cmake", ".mk", ".mak", ".am", ".ac", ".m4", ".bzl", ".bazel", ".bazelrc", ".gn", ".gni"),
    *(".sh", ".bash", ".zsh", ".ps1", ".pl", ".rb", ".yml", ".yaml", ".toml", ".cfg", ".pc"),
)
_NEVER_CPP = (".py", *_PROSE_SUFFIXES, *_SCRIPT_SUFFIXES)
_SCRIPT_NAMES = (
    *("cmakelists.txt", "build", "workspace", "meson.build"),
    *("dockerfile", "doxyfile", "sconstruct"),
)
_MAKEFILES = ("makefile", "gnumakefile")  # with any ending, such as a platform's
_PROSE_NAMES = ("readme", "install", "todo", "authors", "notice", "license", "copying")
# Compiled on first use, for the hook's sake.
_HISTORY_NAME = r"(change[-_]?logs?|changes|news|history|release([-_]?notes)?s?)(\W.*|_.*)?"
_DIRECTIVE_LINE = (
    rb"(?m)^[ \t]*#(?:include[ \t]*[<\"]|(?:cmake)?define\w* |ifn?def |pragma |endif\b)"
)


def _name_without_template_suffix(path: str) -> str:
    """Return the file's name without a template's suffix: `config.h.in` is a header."""
    name = posixpath.basename(path).lower()
    stem, suffix = posixpath.splitext(name)
    is_cmake_template = suffix == ".cmake" and stem.endswith(CPP_SUFFIXES)
    return stem if suffix in _TEMPLATE_SUFFIXES or is_cmake_template else name


def without_template_suffix(path: str) -> str:
    """Give the path of the file that a file template makes: `a.h` for `a.h.in`."""
    return posixpath.splitext(path)[0] if is_file_template(path) else path


def is_file_template(path: str) -> bool:
    """Whether a file is one that a build fills in, such as `config.h.in`, going by its name."""
    return _name_without_template_suffix(path) != posixpath.basename(path).lower()


def is_cpp_file(path: str) -> bool:
    """Whether a compiler reads this file as it is, going by its name."""
    return path.lower().endswith(CPP_SUFFIXES)


def has_cpp_name(path: str) -> bool:
    """Whether a file's name says that it is C++, or a template or a dialect of it."""
    return _name_without_template_suffix(path).endswith((*CPP_SUFFIXES, *_DIALECT_SUFFIXES))


def may_be_cpp(path: str) -> bool:
    """Whether a file's name leaves open that it holds C++, as `config.h.cmake` does."""
    return not path.endswith(_NEVER_CPP) or (path.endswith(".cmake") and is_file_template(path))


def is_makefile(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.startswith(_MAKEFILES) or name.endswith((".mk", ".mak", ".make"))


def is_header(path: str) -> bool:
    return path.lower().endswith(HEADER_SUFFIXES)


def language_of(path: str, data: bytes) -> Language:
    """Tell a file's language by its name, or else by a `#!` line or a directive in it."""
    if is_cpp_file(path) or (name := _name_without_template_suffix(path)).endswith(CPP_SUFFIXES):
        return Language.CPP
    if name.endswith((".py", ".pyi")) or re.match(rb"#!.{0,80}python", data):
        return Language.PYTHON
    is_script = (
        name in _SCRIPT_NAMES or name.startswith(_MAKEFILES) or name.endswith(_SCRIPT_SUFFIXES)
    )
    if is_script or data.startswith(b"#!"):
        return Language.SCRIPT
    if name.endswith(_PROSE_SUFFIXES) or name in _PROSE_NAMES:
        return Language.PROSE
    is_preprocessed = name.endswith(_DIALECT_SUFFIXES) or re.search(_DIRECTIVE_LINE, data)
    return Language.CPP if is_preprocessed else Language.OTHER


def is_changelog_or_patch(path: str) -> bool:
    """Whether this is a changelog or a patch, where old names are meant to stay."""
    if is_cpp_file(path):
        return False
    folder, name = posixpath.split(path.lower())
    stem, suffix = posixpath.splitext(name)
    if suffix in (".patch", ".diff", ".rej"):
        return True
    if suffix not in ("", *_PROSE_SUFFIXES) or name in (*_SCRIPT_NAMES, *_MAKEFILES):
        return False
    in_changelog_folder = posixpath.basename(folder).startswith(("changelog", "release-notes"))
    return in_changelog_folder or bool(re.fullmatch(_HISTORY_NAME, stem))
