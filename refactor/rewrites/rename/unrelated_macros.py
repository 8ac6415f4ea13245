"""Tells apart the macros that share one name."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.definitions import Definition
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.syntax.regions import Context


def files_with_a_macro_of_their_own(found: Occurrences, old: str) -> set[str]:
    """List the files whose macro of this name has nothing to do with any other file's."""
    definitions = [other.definition for other in found.defining(old) if other.definition]
    in_code = [other for other in found.of(old) if other.context is Context.CODE]
    return {
        definition.path
        for definition in definitions
        if _is_alone(found, definition, definitions, in_code)
    }


def _is_alone(
    found: Occurrences,
    definition: Definition,
    definitions: list[Definition],
    in_code: list[Occurrence],
) -> bool:
    """Whether a unit defines the macro for itself: none of its headers uses or defines it."""
    bindings = found.project.bindings
    if (scope := bindings.scope_of(definition)) is None or definition.is_default:
        return False
    others = [other for other in definitions if other.path != definition.path]
    has_other_uses = any(other.path in scope and other.path != definition.path for other in in_code)
    return not has_other_uses and not any(bindings.may_meet(definition, other) for other in others)


def find_namesakes(found: Occurrences) -> Iterator[Finding]:
    """Warn where unrelated macros in several files share an old name, and so are all renamed.

    Macros are unrelated if they differ and one is private, which means that no other file sees
    it, or else if they take different numbers of parameters.

    Families are passed over, since whoever renames one means all that fall under it.
    """
    for old in (old for old in found.renamed if not found.renaming(old).pattern.is_family):
        defining = [
            o for o in found.defining(old, Disposition.RENAMED) if o.directive_keyword == "define"
        ]
        if len({other.path for other in defining}) < 2:
            continue
        private = files_with_a_macro_of_their_own(found, old)
        first = defining[0]
        if others := [
            o
            for o in defining
            if o.path != first.path and _are_unrelated(first, o, private, defining)
        ]:
            yield Finding(
                Severity.WARNING,
                f"{old} is the name of unrelated macros, and all are renamed",
                found.place(first),
                "To rename one alone, give its files as PATH.",
                tuple(found.place(other, f"another {old} is defined here") for other in others),
                code=FindingCode.UNRELATED_MACROS,
            )


def _are_unrelated(
    first: Occurrence, second: Occurrence, private: set[str], every: list[Occurrence]
) -> bool:
    """Whether two definitions of one name, in two files, are different macros.

    If either file is `private`, they are, unless the second copies one in the first's file. Headers
    may give one macro a form for each platform, so there only the number of parameters tells.
    `private` are the files whose definition no other file sees, such as a source file.
    """
    one, other = first.defined_macro, second.defined_macro
    if not one or not other:
        return False
    if not private.isdisjoint((first.path, second.path)):
        return _parameter_count_and_body(second) not in {
            _parameter_count_and_body(twin) for twin in every if twin.path == first.path
        }
    are_fixed = one.parameters and other.parameters and not (one.is_variadic or other.is_variadic)
    return bool(are_fixed) and len(one.parameters or ()) != len(other.parameters or ())


def _parameter_count_and_body(definition: Occurrence) -> tuple[object, ...]:
    """Describe a macro by its number of parameters and its body, whatever those are called."""
    macro = definition.defined_macro
    parameters = (macro.parameters or ()) if macro else ()
    words = (token.text for token in macro.body) if macro else ()
    return len(parameters), *(parameters.index(w) if w in parameters else w for w in words)
