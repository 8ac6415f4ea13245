"""Recognises a cast functor by its shape, and spells its specializations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from refactor.model.project import Project
from refactor.rewrites.kernels.casts.conversions.routes import Conversion
from refactor.syntax.cpp.outline import Item, Namespace, outline
from refactor.syntax.cpp.tree import (
    Tree,
    declarators,
    function_declarator,
    named_children,
    text_of,
    type_parameters,
    words_in,
)
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.tokens import code_tokens, decode, encode, words_of
from refactor.syntax.source import Source

_LONGEST_FUNCTOR = 100  # tokens


class Functor(NamedTuple):
    """A class or a function template that only converts its argument."""

    source: Source
    item: Item
    class_key: str  # `struct` or `class`, and empty for a function template
    name: str
    parameters: tuple[str, ...]  # one, if the input or the output has a fixed type
    input_type: str
    output_type: str
    head: str  # of the operator, up to its body
    argument: str
    takes_any_value: bool  # by value or by const reference
    indent: str
    aliases: tuple[str, ...] = ()  # the class's `using` and `typedef` members
    has_more_parameters: bool = False  # all with defaults

    @property
    def has_call_operator(self) -> bool:
        """Whether its function is an `operator()`."""
        return "operator" in words_of(self.head)

    @property
    def is_usual(self) -> bool:
        """Whether it is nothing but an `operator()`, with two template parameters."""
        # A plain class has no `using` or `typedef`, and no further parameters with defaults.
        is_plain = not self.aliases and not self.has_more_parameters
        return self.has_call_operator and is_plain and len(self.parameters) == 2

    @property
    def full_name(self) -> Namespace:
        return (*self.item.namespace, self.name)

    @property
    def condition(self) -> Condition:
        return self.source.condition_at(self.item.start)

    def in_order(self, source_type: str, target_type: str) -> tuple[str, ...]:
        """Give the arguments for a pair of types, in the order of the template's parameters."""
        return tuple(source_type if p == self.input_type else target_type for p in self.parameters)

    def specialization(
        self, source_type: str, target_type: str, conversion: Conversion
    ) -> list[str]:
        """Give the lines that specialize this functor, a class or a function, for two types."""
        # `values` maps words of the functor's head to their new text. An empty one drops the word.
        values = dict(zip(self.parameters, self.in_order(source_type, target_type), strict=True))
        if not conversion.is_constexpr:  # a template forgives that, and a specialization does not
            values["constexpr"] = ""
        arguments = ", ".join(self.in_order(source_type, target_type))
        # With no `struct` or `class` it is a function, whose specialization cannot say `static`.
        if not self.class_key:
            values |= {self.name: f"{self.name}<{arguments}>", "static": ""}
        head = _with_words_replaced(self.head, values)
        result = conversion.of(self.argument)
        if not self.class_key:
            # Unlike its template, a specialization in a header must say that it is inline. A
            # spelling such as `__forceinline__` will do.
            inline = "" if "inline" in head.lower() else "inline "
            return [
                "template <>",
                f"{inline}{head.strip()} {{",
                f"{self.indent}return {result};",
                "}",
            ]
        half_indent = self.indent[: len(self.indent) // 2]
        return [
            "template <>",
            f"{self.class_key} {self.name}<{arguments}> {{",
            *([f"{half_indent}public:"] if self.class_key == "class" else []),
            *(self.indent + _with_words_replaced(alias, values) for alias in self.aliases),
            f"{self.indent}{head.strip()} {{",
            f"{self.indent * 2}return {result};",
            f"{self.indent}}}",
            "};",
        ]

    @property
    def selector_name(self) -> str:
        """The name of the template that calls this functor for the specialized types only."""
        return f"Selective{self.name}"

    def selector(self, project: Project, pairs: Sequence[tuple[str, str]]) -> list[str]:
        """Spell a functor that is this one for some pairs, and hands any other operand back."""
        words = words_of(self.head)
        before_name = words[: words.index("operator")]
        # The selector runs where the functor does, so it copies `__device__` and its like. A result
        # type such as `OUT` only looks like a macro.
        annotations = [w for w in before_name if w.startswith("__") or project.may_be_macro(w)]
        annotations = [word for word in annotations if word not in self.parameters]
        name, indent = self.selector_name, self.indent
        lines = [
            f"// {self.name} for the pairs below. Any other value passes through untouched.",
            f"template <typename {self.parameters[0]}, typename {self.parameters[1]}>",
            f"struct {name} {{",
            f"{indent}template <typename Same>",
            indent
            + " ".join([*annotations, "constexpr Same& operator()(Same& value) const noexcept {"]),
            f"{indent * 2}return value;",
            f"{indent}}}",
            "};",
        ]
        return lines + self.selections(pairs)

    def selections(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        """Give the specializations that make `Selective<name>` be this functor for `pairs`."""
        lines, name = [], self.selector_name
        for pair in pairs:
            arguments = ", ".join(self.in_order(*pair))
            lines += ["template <>", f"struct {name}<{arguments}> : {self.name}<{arguments}> {{}};"]
        return lines


def _with_words_replaced(text: str, values: Mapping[str, str]) -> str:
    """Put values in the place of some words of a text, and join it into one line."""
    filled, position = "", 0
    for token in code_tokens(encode(text)):
        # Any gap becomes one space, except at the start, after a `(` or after a dropped word.
        gap = " " if token.start > position and filled[-1:] not in "( " else ""
        filled += gap + values.get(token.text, token.text)
        position = token.end
    return filled


def functors_in(source: Source, *, with_functions: bool = False) -> Iterator[Functor]:
    """Yield a file's cast functors. Functions and unusual shapes count only `with_functions`."""
    for item in outline(source):
        is_likely = item.tokens[0].text == "template" and len(item.tokens) <= _LONGEST_FUNCTOR
        if is_likely and ("operator" in item.words or with_functions):
            functor = _read_as_functor(source, item)
            if functor and (functor.is_usual or with_functions):
                yield functor


def _read_as_functor(source: Source, item: Item) -> Functor | None:
    """Read a declaration as a cast functor, or give None if it has another shape.

    That is a template of one or two types, whose one function or `operator()` takes one argument
    and returns it cast to the other type.
    """
    tree = Tree.in_file(source.data, item)
    template = next(iter(named_children(tree.root)), None)
    if tree.root.has_error or not template or template.type != "template_declaration":
        return None
    declared = named_children(template)[-1]
    is_function = declared.type == "function_definition"
    operator, aliases = (declared, []) if is_function else _function_and_aliases(declared)
    cast = _read_cast(operator, aliases) if operator else None
    name = _plain_name_of(declared)
    parameters = type_parameters(template)
    # A class may have more than two parameters, if all the others have defaults.
    further = named_children(template.child_by_field_name("parameters"))[2:]
    if not is_function and all(node.type.startswith("optional_") for node in further):
        parameters = parameters[:2]
    if not operator or not cast or not name or len(parameters) not in (1, 2):
        return None
    # A parameter such as `int N` is None here, and so is neither of the cast's types.
    if not {cast.input_type, cast.output_type}.issuperset(parameters):
        return None
    start = _start_of_head(item, operator)
    # The first line inside the braces shows one level of indentation.
    inner = item.start + named_children(cast.body)[0].start_byte if is_function else start
    return Functor(
        source,
        item,
        class_key="" if is_function else declared.children[0].type,
        name=name,
        parameters=tuple(map(str, parameters)),
        input_type=cast.input_type,
        output_type=cast.output_type,
        head=decode(source.data[start : item.start + cast.body.start_byte]),
        argument=cast.argument,
        takes_any_value=cast.takes_any_value,
        indent=source.indent_at(inner).removeprefix(source.indent_at(item.start)) or "  ",
        aliases=tuple(map(text_of, aliases)),
        has_more_parameters=bool(further),
    )


class _CastingFunction(NamedTuple):
    """A function that only returns its one argument, cast to another type."""

    argument: str
    input_type: str
    output_type: str
    takes_any_value: bool  # by value or by const reference
    body: Node


def _read_cast(function: Node, aliases: Sequence[Node]) -> _CastingFunction | None:
    """Read a function's definition as a mere cast. `aliases` are the type aliases of its class."""
    declarator, body = function_declarator(function), function.child_by_field_name("body")
    parameters = named_children(declarator.child_by_field_name("parameters")) if declarator else []
    if not body or len(parameters) != 1:
        return None
    (parameter,) = parameters
    # `wrappers` are the declarators around the parameter's name, of which only `&` may occur.
    *wrappers, name = [*declarators(parameter)] or [parameter]
    if any(node.type != "reference_declarator" for node in wrappers):
        return None
    input_type = text_of(parameter.child_by_field_name("type"))
    result_type = text_of(function.child_by_field_name("type"))
    output_type = _cast_type(body, text_of(name), result_type)
    if not output_type or output_type in (input_type, "auto"):
        return None
    # The declared result must be the type cast to, perhaps by `auto` or one of the class's aliases.
    words_of_aliases = (word for alias in aliases for word in words_in(alias))
    if result_type not in (output_type, "auto", *words_of_aliases):
        return None
    takes_any_value = not wrappers or {"const", "&"} <= set(words_in(parameter))
    return _CastingFunction(text_of(name), input_type, output_type, takes_any_value, body)


def _plain_name_of(declared: Node) -> str | None:
    """Give a function's or a class's name, or None if it has a qualifier or template arguments."""
    if declared.type == "function_definition":
        declarator = function_declarator(declared)
        name = declarator.child_by_field_name("declarator") if declarator else None
    else:
        name = declared.child_by_field_name("name")
    return text_of(name) if name and name.type in ("identifier", "type_identifier") else None


def _start_of_head(item: Item, function: Node) -> int:
    """Find the offset in the file where a function of an item starts, with its annotations.

    The tree has blanks for those, such as `__device__`, so go by the end of the node before.
    """
    previous = function.prev_sibling
    while previous and previous.type == "comment":
        previous = previous.prev_sibling
    assert previous  # the function follows a `template <...>` or its class's `{`
    return next(t.start for t in item.tokens if t.start >= item.start + previous.end_byte)


def _function_and_aliases(record: Node) -> tuple[Node | None, list[Node]]:
    """Give a class's one public function and its aliases, if it has nothing else and no base.

    The function is None if the class has another shape.
    """
    if (
        record.type not in ("struct_specifier", "class_specifier")
        or len(named_children(record)) != 2
    ):
        return None, []  # the two parts are a name and a body
    # In an empty body the class stands in for the method, and fails the test below.
    *others, method = named_children(record.child_by_field_name("body")) or [record]
    aliases = [node for node in others if node.type in ("alias_declaration", "type_definition")]
    labels = [text_of(node) for node in others if node not in aliases]
    is_public = labels == ["public"] or (not labels and record.type == "struct_specifier")
    function = function_declarator(method)
    if not is_public or method.type != "function_definition" or not function:
        return None, []
    name = words_in(function.child_by_field_name("declarator"))
    is_plainly_called = name == ["operator", "(", ")"] or len(name) <= 1  # not `operator+`
    return (method if is_plainly_called else None), aliases


def _cast_type(body: Node, argument: str, result_type: str) -> str | None:
    """Name the type, if all that the body does is to convert the argument to it."""
    match words_in(body)[1:-1]:
        case ["return", operand, ";"] if operand == argument:
            return result_type
        case (
            ["return", "static_cast", "<", target, ">", "(", operand, ")", ";"]
            | ["return", "(", target, ")", "(", operand, ")", ";"]
            | ["return", "(", target, ")", operand, ";"]
            | ["return", target, "(", operand, ")", ";"]
            | ["return", target, "{", operand, "}", ";"]
        ) if operand == argument:
            return target
    return None
