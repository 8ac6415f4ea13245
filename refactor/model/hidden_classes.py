"""Classes whose name alone means a function or a variable, as `stat` does."""

from refactor.model.project import Project
from refactor.model.system_macros import is_posix_function, posix_headers_declaring
from refactor.syntax.cpp.blocks import CLASS_KEYS
from refactor.syntax.cpp.neighbours import text_after, text_before
from refactor.syntax.cpp.scopes import Declaration, type_words
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import encode

KEYS = (*CLASS_KEYS, "enum")


def key_needed_for(project: Project, name: Words, path: str) -> str | None:
    """Give the keyword, such as `struct`, without which a file cannot name a type, if there is one.

    `name` has the words of the type's name, with any qualifiers.
    """
    word = name[-1]
    if not word.isidentifier() or word in KEYWORDS:
        return None
    if len(name) == 1 and is_posix_function(word) and posix_headers_declaring(word):
        return "struct"
    unit = project.includes.unit_of(path)
    seen = [d for d in project.declarations.in_namespaces(word) if d.source.path in unit]
    hiding = {d.owner for d in seen if _is_function_or_variable(d, word)}
    keys = (text_before(d.source, d.start) for d in seen if d.is_type and d.owner in hiding)
    return next((key for key in keys if key in KEYS), None)


def _is_function_or_variable(declaration: Declaration, word: str) -> bool:
    """Whether a declaration is surely of no type, as `class API name {` only seems to be."""
    following = text_after(declaration.source, declaration.start + len(encode(word)))
    specifiers = type_words(declaration)
    if declaration.is_type or "using" in specifiers:
        return False
    return following == "(" or (following in ";=[" and set(KEYS).isdisjoint(specifiers))
