"""The types that the project declares for an operand, and for what receives a value.

No expression's type is worked out: only declarations are read. A name that several of them may
stand for gives several types, and one from outside the project gives none.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from refactor.model.aggregates import ways_to_initialize
from refactor.model.project import Project
from refactor.syntax.cpp.blocks import LONGEST_HEAD, Block, Scope, blocks_around
from refactor.syntax.cpp.brackets import matching_bracket, outside_brackets
from refactor.syntax.cpp.neighbours import text_after, tokens_after, tokens_before
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.scopes import Declaration, type_words, whole_head_before
from refactor.syntax.cpp.signatures import (
    parameter_types,
    read_signature,
    split_parameters,
    tokens_of,
    without_attributes,
    words,
)
from refactor.syntax.preprocessor.tokens import Kind
from refactor.syntax.source import Source

METHOD, CONSTRUCTOR = ".", "("
_LITERAL_SUFFIXES = {"s": ["std", "::", "string"], "sv": ["std", "::", "string_view"]}


class DeclaredTypes:
    """Looks names up at one place. A type is a list of words, which ends in `[` for an array."""

    def __init__(self, project: Project, source: Source, offset: int) -> None:
        self.project, self._source, self._offset = project, source, offset

    def of_operand(self, code: Words) -> list[Words]:
        """List the types of the variable, member or call that some code ends in."""
        return [self.of(found) for found in self.meant_by(_without_last_call(code))]

    def of_receiver(self, before: Words) -> list[Words]:
        """List the types of what receives the value that follows some words of a statement.

        That is a result, a variable, a member, or a parameter of each overload. The standard
        library's are not known. So for an element or an index of its classes, that class is given,
        and for an argument that class followed by `METHOD` or `CONSTRUCTOR`.
        """
        if before[-1:] == ["return"]:
            return list(self._of_result())
        if before[-1:] in (["="], ["+="], ["["]):
            return self.of_operand(_without_dimensions(before[:-1]))
        if before[-1:] not in (["("], ["{"], [","]) or (opening := open_bracket(before)) is None:
            return []
        callee, earlier = before[:opening], before[opening + 1 :]
        position = sum(earlier[index] == "," for index in outside_brackets(earlier))
        if before[opening] == "(" and (overloads := list(self._overloads_of(callee))):
            return [self._with_aliases(each) for each in _parameters_at(overloads, position)]
        if before[opening] == "(" and callee[-2:-1] in (["."], ["->"]):
            return [[*owner, METHOD] for owner in self.of_operand(callee[:-2]) if "std" in owner]
        made = self._made_by_brackets_after(callee)
        return [each for declared in made for each in self._of_initializer(declared, position)]

    def of(self, declaration: Declaration) -> Words:
        """Give the type of a variable or of a function's result, with what its aliases mean."""
        source, start = declaration.source, declaration.start
        if declaration.is_type:  # `T(a)` gives a `T`
            return self._with_aliases([text_after(source, start)])
        written = _without_attributes(type_words(declaration))
        if "std" in written:  # a container's template arguments say what it takes
            written = _last_parameter(whole_head_before(source, start))
        name, *rest = islice(tokens_after(source, start), LONGEST_HEAD)
        if "auto" in written and len(rest) > 2 and rest[0].text in ("=", "{"):
            if rest[1].kind is Kind.STRING:
                # A reference keeps a literal's array, and a copy of it is a pointer.
                plain = ["char", "["] if "&" in written else ["char", "*"]
                return _LITERAL_SUFFIXES.get(rest[2].text, plain)
            if "&" not in written:  # in `auto a = std::string("a")` the value starts with its type
                written = list(takewhile(lambda word: word not in ("(", "{", ";"), words(rest[1:])))
        is_array = text_after(source, name.end) == "["
        return [*self._with_aliases(written), *(["["] if is_array else [])]

    def _with_aliases(self, written: Words) -> Words:
        """Add what the last name in a type's words stands for, if it is an alias or a macro."""
        if not (names := list(filter(is_name, written))):
            return written
        macros = (list(found.value or ()) for found in self.project.bindings.definitions(names[-1]))
        aliases = (type_words(d) for d in self.project.declarations.of(names[-1]) if d.is_type)
        return [*written, *next(macros, []), *next(aliases, [])]

    def meant_by(self, code: Words) -> list[Declaration]:
        """List the declarations that the name at the end of some code may stand for."""
        *_, qualifier, sign, name = ("", "", "", *code)
        if not is_name(name):
            return []
        declarations = self.project.declarations
        shared = [found for found in declarations.of(name) if found.scope is not Scope.LOCAL]
        if sign == "::":
            owner = qualifier if is_name(qualifier) else ""
            return [found for found in shared if found.owner == owner]
        if sign in (".", "->"):
            members = [found for found in shared if found.scope is Scope.CLASS]
            classes = {word for declared in self.of_operand(code[:-2]) for word in declared}
            of_its_class = [found for found in members if found.owner in classes]
            # Any class may be a base of the object's, unless that is the standard library's.
            return of_its_class or ([] if "std" in classes else members)
        visible = declarations.visible(name, self._source, self._offset)
        if visible and visible.scope is Scope.LOCAL:
            return [visible]
        # With its overloads. A name that the file does not see yet may come with a new include.
        scope = visible.scope if visible else Scope.NAMESPACE
        return [d for d in shared if d.scope is scope and (not visible or d.owner == visible.owner)]

    def _overloads_of(self, callee: Words) -> Iterator[list[Words]]:
        """Yield the parameters of each function that some code may end in the name of."""
        for found in self.meant_by(callee):
            # In `T name(value)`, the parentheses around the place only look like parameters.
            between = set(self._source.data[found.start : self._offset])
            is_declared_here = (
                found.source == self._source and between and between.isdisjoint(b";{}")
            )
            if found.scope is not Scope.LOCAL and not found.is_type and not is_declared_here:
                tokens = list(islice(tokens_after(found.source, found.start), LONGEST_HEAD))
                if parameters := parameter_types(tokens):
                    yield list(parameters)

    def _made_by_brackets_after(self, head: Words) -> list[Words]:
        """List the types of what is initialized by the brackets that follow some words."""
        last = "".join(head[-1:])
        if last in ("return", "="):
            return self.of_receiver(head)
        if last in ("(", "{", ","):  # in a container or an array, the braces make one element
            return [_element_of(declared) for declared in self.of_receiver(head)]
        if last == ")":  # C's `(struct T){`
            return [head[matching_bracket(head, len(head) - 1) :]]
        return self.of_operand(_without_dimensions(head))

    def _of_initializer(self, declared: Words, position: int) -> list[Words]:
        """List the types that one of the values for an object goes to, or else give its own."""
        if "[" in declared:
            return [declared]
        if "std" in declared:
            return [[*declared, CONSTRUCTOR]]
        for name in filter(is_name, declared):
            if ways := ways_to_initialize(self.project, name):
                return [self._with_aliases(each) for each in _parameters_at(ways, position)]
        return [declared]

    def _of_result(self) -> Iterator[Words]:
        """Yield the result type of the function around the place, unless that is a lambda."""
        blocks = blocks_around(self._source, self._offset)
        bodies = list(takewhile(lambda block: block.scope is Scope.LOCAL, blocks))
        if not bodies or any(map(_is_body_of_lambda, bodies)):
            return
        signature = read_signature(tokens_of(tuple(_without_attributes(bodies[-1].head))))
        if signature:
            yield self._with_aliases(list(words(signature.trailing_result or signature.head)))


def open_bracket(before: Words) -> int | None:
    """Find the index of the last `(` or `{` that nothing closes."""
    depth = 0
    for index in reversed(range(len(before))):
        depth += (before[index] in (")", "]", "}")) - (before[index] in ("(", "[", "{"))
        if depth < 0:
            return None if before[index] == "[" else index
    return None


def statement_before(source: Source, offset: int) -> list[str]:
    """List the words before a place, back to the last `;`, past any brackets."""
    earlier = (token.text for token in islice(tokens_before(source, offset), LONGEST_HEAD))
    return list(takewhile(lambda word: word != ";", earlier))[::-1]


def _without_last_call(code: Words) -> Words:
    """Give `a.f` for `a.f(x)`, and any other code as it is."""
    return code[: matching_bracket(code, len(code) - 1)] if code[-1:] == [")"] else code


def _without_attributes(code: Words) -> list[str]:
    return list(words(without_attributes(tokens_of(tuple(code)))))


def _last_parameter(head: Words) -> list[str]:
    """Cut the earlier parameters, and the function's name, off the words before a name."""
    if (opening := open_bracket(head)) is None:
        return _without_attributes(head)
    *_, last = [(), *split_parameters(tokens_of(tuple(head[opening + 1 :])))]
    return list(words(last))


def _without_dimensions(code: Words) -> Words:
    """Give `a` for `a[2][3]`."""
    while code[-1:] == ["]"] and (opening := matching_bracket(code, len(code) - 1)) is not None:
        code = code[:opening]
    return code


def _element_of(declared: Words) -> Words:
    """Give `T` for `T[]` or `std::vector<T>`, and any other type as it is."""
    if declared[-1:] == ["["]:
        return declared[:-1]
    has_one_argument = "<" in declared and "," not in declared
    return declared[declared.index("<") + 1 :] if has_one_argument else declared


def _parameters_at(overloads: list[list[Words]], position: int) -> Iterator[Words]:
    """Yield one parameter of each overload that has it. It may be the `...` at the end."""
    for parameters in overloads:
        if position < len(parameters):
            yield parameters[position]
        elif parameters and "..." in parameters[-1]:
            yield parameters[-1]


def _is_body_of_lambda(block: Block) -> bool:
    """Whether a block's head has a `[` that no operand precedes, and that starts no attribute."""
    head = ["", *_without_attributes(block.head)]
    earlier = (head[index - 1] for index, word in enumerate(head) if word == "[")
    return any(not is_name(word) and word not in (")", "]", "operator") for word in earlier)
