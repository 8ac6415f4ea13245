"""Builds CUDA code with the host's compiler, against the small runtime in `host_cuda/`."""

import re
from pathlib import Path

from refactor.syntax.cpp.brackets import opening_of
from refactor.syntax.cpp.operands import is_name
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
    """Give the offset at which the kernel starts, as in `ns::f<int>` or `ks[0]`, from its `<<<`."""
    tokens = list(code_tokens(text, text.rfind(b";", 0, offset) + 1, offset))
    code, index = [token.text for token in tokens], len(tokens)
    while index:
        index -= 1
        if code[index] in (">", ">>", "]"):  # what it applies to comes before it
            index = opening_of(code, index)
            continue
        if code[index] == ")":
            return tokens[opening_of(code, index)].start
        if index == 0 or code[index - 1] not in ("::", ".", "->"):
            break
        index -= 1
        if index == 0 or not (is_name(code[index - 1]) or code[index - 1] in (">", "]", "this")):
            break  # a global `::`
    return tokens[index].start
