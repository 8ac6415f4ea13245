"""Builds CUDA code with the host's compiler, against the small runtime in `host_cuda/`."""

import re
from pathlib import Path

from refactor.syntax.preprocessor.tokens import STRING, code_tokens

_HEADERS = Path(__file__).with_name("host_cuda")
_LAUNCH = re.compile(rb"%s|(?<!operator)<<<((?:(?!>>>(?!>))[^;])*)>>>" % STRING)


def host_run_flags() -> list[str]:
    """Give the flags that compile CUDA code as C++, against our imitation of its runtime."""
    return ["-isystem", str(_HEADERS), "-include", str(_HEADERS / "cuda_runtime.h"), "-x", "c++"]


def with_launches_as_calls(preprocessed: bytes) -> bytes:
    """Turn `f<<<grid, block>>>(a)` into `::host_cuda::Launch(grid, block).Run([&] { f(a); })`."""
    pieces, position = [], 0
    for launch in _LAUNCH.finditer(preprocessed):
        if launch[1] is not None:  # otherwise it is a string literal, matched to be skipped
            start = _start_of_callee(preprocessed, launch.start())
            end = _end_of_arguments(preprocessed, launch.end())
            call = preprocessed[start : launch.start()] + preprocessed[launch.end() : end]
            pieces += [
                preprocessed[position:start],
                b"::host_cuda::Launch(%s).Run([&] { %s; })" % (launch[1], call),
            ]
            position = end
    return b"".join([*pieces, preprocessed[position:]])


def _end_of_arguments(preprocessed: bytes, start: int) -> int:
    """Find the offset past the `)` that closes the first `(` after `start`."""
    depth = 0
    for token in code_tokens(preprocessed, start):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == ")" and not depth:
            return token.end
    return start


def _start_of_callee(text: bytes, offset: int) -> int:
    """Give the offset at which the kernel's name starts, as in `ns::f<int>`, from its `<<<`."""
    depth, is_in_name = 0, False
    while offset:
        byte = text[offset - 1 : offset]
        is_word = byte.isalnum() or byte in b"_:"
        # Going backwards, spaces and template arguments may come before the name. Outside `<...>`,
        # any other byte ends the search, as does the first one past the name.
        if not depth and not is_word and (is_in_name or not (byte.isspace() or byte == b">")):
            break
        is_in_name = is_word and not depth
        depth += (byte == b">") - (byte == b"<")
        offset -= 1
    return offset
