"""Tells what a compiler left behind from data that only has the same suffix."""

import re
from pathlib import Path

from refactor.files.git import git_fields, git_top_level

# How ELF, Mach-O and LLVM's bitcode start, and COFF for x86, x64, Arm and with many sections.
_OBJECT = rb"\x7fELF|[\xce\xcf]\xfa\xed\xfe|BC\xc0\xde|\x4c\x01|\x64[\x86\xaa]|\x00\x00\xff\xff"
_PRECOMPILED = rb"gpch|CPCH|VCPCH|\x7fELF"
_STARTS = {
    **dict.fromkeys((".o", ".obj", ".dwo"), _OBJECT),
    **dict.fromkeys((".gch", ".pch", ".pcm", ".gcm"), _PRECOMPILED),
    **dict.fromkeys((".gcno", ".gcda"), rb"oncg|adcg|gcno|gcda"),
    ".lo": rb"# .* a libtool object file",
    ".d": rb"(?:\S+ +)*?\S+\.(?:o|obj|lo|d) ?:",
}


def is_build_product(file: Path) -> bool:
    """Whether a file's suffix and first bytes show it to be a compiler's or a linker's output."""
    if not (start := _STARTS.get(file.suffix)) or not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            return bool(re.match(start, stream.read(1024)))
    except OSError:  # it cannot be copied either
        return False


def tracked_files(root: Path) -> set[Path]:
    """List the tracked files that are named like a compiler's output. Tests may read them."""
    if not git_top_level(root):
        return set()
    # The keys of `_STARTS` are the suffixes of such outputs, as `.o` and `.gch` are.
    patterns = (f"*{suffix}" for suffix in _STARTS)
    return {root / path for path in git_fields(root, "ls-files", "-z", "--", *patterns)}
