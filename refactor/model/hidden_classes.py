"""Classes whose name alone means a function or a variable, as `stat` does."""

from refactor.model.project import Project
from refactor.syntax.cpp.blocks import CLASS_KEYS
from refactor.syntax.cpp.neighbours import text_after
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import Namespace, item_at
from refactor.syntax.cpp.scopes import Declaration, type_words
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.preprocessor.tokens import encode

KEYS = (*CLASS_KEYS, "enum")
_HIDDEN_IN_POSIX = {"stat", "stat64", "statx", "statfs", "statvfs", "sigaction", "sigstack"}
_HIDDEN_IN_POSIX |= {"flock", "timezone", "if_nameindex", "mallinfo", "mallinfo2", "sysinfo"}


def key_needed_for(project: Project, name: Words, path: str) -> str | None:
    """Give the keyword, such as `struct`, without which a file cannot name a type, if there is one.

    `name` has the words of the type's name, with any qualifiers.
    """
    word, qualifiers = name[-1], [part for part in name[:-1] if part != "::"]
    if not is_name(word):
        return None
    unit = project.includes.unit_of(path)
    seen = [d for d in project.declarations.in_namespaces(word) if d.source.path in unit]
    types = [d for d in seen if d.is_type and qualifiers[-1:] in ([], [d.owner])]
    if not types:
        return "struct" if word in _HIDDEN_IN_POSIX and not qualifiers else None
    hiding = {_namespace_of(d) for d in seen if _is_function_or_variable(d, word)}
    if not all(_namespace_of(declaration) in hiding for declaration in types):
        return None
    # The first keyword, so that `enum class` gives `enum`.
    return next((key for key in type_words(types[0]) if key in KEYS), None)


def _namespace_of(declaration: Declaration) -> Namespace:
    item = item_at(declaration.source, declaration.start)
    return item.namespace if item else ()


def _is_function_or_variable(declaration: Declaration, word: str) -> bool:
    """Whether a declaration is surely of no type, as `class API name {` only seems to be."""
    following = text_after(declaration.source, declaration.start + len(encode(word)))
    specifiers = type_words(declaration)
    if declaration.is_type or "using" in specifiers:
        return False
    return following == "(" or (following in ";=[" and set(KEYS).isdisjoint(specifiers))
