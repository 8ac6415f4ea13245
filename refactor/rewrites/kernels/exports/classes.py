"""Classes with virtual functions, whose tables only a mark on the class exports."""

from collections.abc import Iterator
from typing import NamedTuple

from refactor.model.project import Project
from refactor.model.types import class_definitions
from refactor.rewrites.kernels.exports.chooser import Chooser
from refactor.rewrites.kernels.exports.declarations import DeclaredSymbol
from refactor.rewrites.kernels.exports.marks import Marks
from refactor.rewrites.left import Left
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import Item, outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import Token, Tokens
from refactor.syntax.source import Source

_VIRTUAL = frozenset(["virtual", "override", "final"])
_VTABLE = "it is a vtable or type information, which the class's first virtual function brings"


class ClassDefinition(NamedTuple):
    """A class, by its tokens up to the brace."""

    source: Source
    head: Tokens

    @property
    def name(self) -> Token:
        """The token of the class's own name, without its qualifiers."""
        read = class_head(self.head)
        last_name = read.name[-1] if read else self.head[-1].text
        return next(token for token in self.head if token.text == last_name)

    @property
    def has_standard_attribute(self) -> bool:
        """Whether `[[...]]` or `alignas` stands before the class's name.

        GCC before 13 takes no `__attribute__`, and so no export macro, beside one.
        """
        before_name = [token.text for token in self.head if token.start < self.name.start]
        return "[" in before_name or "alignas" in before_name

    @property
    def members(self) -> Iterator[Item]:
        """The declarations directly inside the class."""
        # Each item comes with its class's tokens before the `{`. The outline is in no outer class.
        members = with_members(outline(self.source), outer=())
        return (item for item, head_of_class in members if head_of_class == self.head)


class Classes:
    """Finds the class that a symbol belongs to."""

    def __init__(self, project: Project, chooser: Chooser) -> None:
        self._project, self._chooser = project, chooser

    def polymorphic_owner(self, member: DeclaredSymbol) -> ClassDefinition | None:
        """Give a member's class if that has virtual functions, and the member is no template.

        Such a class is marked as a whole, since only that exports its vtable.
        """
        owner = ClassDefinition(member.source, member.class_heads)
        if not member.class_heads or member.template_parameters is not None:
            return None
        return owner if any(map(_is_virtual, owner.members)) else None

    def has_marked_member(self, owner: ClassDefinition, marks: Marks) -> bool:
        """Whether a member has an export macro. MSVC then refuses one on the class."""
        heads = filter(None, (read_signature(item.tokens) for item in owner.members))
        return any(marks.among(signature.head) for signature in heads)

    def definition_of(self, name: Symbol) -> ClassDefinition:
        """Find the class of a missing vtable or typeinfo.

        The compiler emits those with the definition of the key function, which is the first virtual
        one without a body. Raise Left unless there is one such class, and the project defines that.
        """
        found = class_definitions(self._project, name.full_name)
        classes = [named for named in found if named.target is None]  # an alias has a target
        if len(classes) == 1:
            item = classes[0].item
            owner = ClassDefinition(classes[0].source, item.tokens[: item.words.index("{")])
            key = next(filter(_needs_definition, owner.members), None)
            signature = read_signature(key.tokens) if key else None
            if signature and self._chooser.defines_member(name.names, signature.names[-1]):
                return owner
        raise Left(_VTABLE, "Define that function, or link the library that has it.")


def _is_virtual(member: Item) -> bool:
    """Whether a member is a function with `virtual`, `override` or `final` outside its brackets."""
    words = member.words
    return "(" in words and any(words[index] in _VIRTUAL for index in outside_brackets(words))


def _needs_definition(member: Item) -> bool:
    """Whether a member is a virtual function with no body, and is not pure or defaulted."""
    # The `=` is that of `= 0;`, `= default;` or `= delete;`.
    return _is_virtual(member) and member.words[-1] == ";" and member.words[-3:-2] != ["="]
