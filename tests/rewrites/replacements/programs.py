"""Seeded programs, each with a replacement that is right if it is written with care."""

import random
from typing import NamedTuple

# Each operator mixes its operands in its own way, so that another grouping gives another number.
# Those that the language lets be regrouped are associative here too.
PRELUDE = """\
extern "C" int printf(const char*, ...);
using U = unsigned long;
struct V {
  U u;
  V(U u = 0) : u(u) {}
  explicit operator bool() const { return u % 3; }
  V operator[](V i) const { return u * 41 + i.u; }
  V size() const { return u * 43 + 1; }
  V operator++(int) { return u++; }
  V& operator+=(V v) { u += v.u; return *this; }
};
#define MIX(op, value) V operator op(V x, V y) { U a = x.u, b = y.u; return value; }
MIX(+, a + b) MIX(-, a - b) MIX(*, a * b) MIX(&, a & b) MIX(|, a | b) MIX(^, a ^ b)
MIX(&&, a * b + a + b) MIX(||, a > b ? a : b) MIX(/, a * 3 + b * b) MIX(%, a * 5 + b * b)
MIX(<<, a * 7 + b * b) MIX(>>, a * 11 + b * b) MIX(<, a * 13 + b * b) MIX(>, a * 17 + b * b)
MIX(<=, a * 19 + b * b) MIX(>=, a * 23 + b * b) MIX(==, a * 29 + b * b) MIX(!=, a * 31 + b * b)
#define TURN(op, value) V operator op(V x) { U a = x.u; return value; }
TURN(-, a * a + 2) TURN(+, a * a + 3) TURN(!, a * a + 5) TURN(~, a * a + 7) TURN(*, a * a + 11)
struct Wide : V { explicit Wide(V v) : V(v.u * v.u + 13) {} };
template <long N> struct Number { static constexpr long value = N; };
template <int A, int B> V pair() { return A * 10 + B; }
V x = 3, y = 5, z = 8, counters[4];
U trace;
V bump(int n) { return counters[n]++; }
V note(V v) { trace = trace * 47 + v.u + 1; return v; }
"""
BINARY = {
    **dict.fromkeys(("*", "/", "%"), 13),
    **dict.fromkeys(("+", "-"), 12),
    **dict.fromkeys(("<<", ">>"), 11),
    **dict.fromkeys(("<", ">", "<=", ">="), 9),
    **dict.fromkeys(("==", "!="), 8),
    "&": 7,
    "^": 6,
    "|": 5,
    "&&": 4,
    "||": 3,
}
COMMA, ASSIGNMENT, UNARY, CLOSED = 1, 2, 15, 17
KINDS = ("pattern", "replace", "shape")


class Code(NamedTuple):
    text: str
    rank: int = CLOSED

    def at_least(self, rank):
        return self.text if self.rank >= rank else f"({self.text})"


class Program(NamedTuple):
    outside: str  # what the compiler sees and pdrefactor does not
    source: str  # it defines run()
    options: dict


def expression(chance, depth, leaf):
    """Spell a random tree with no more parentheses than it needs."""
    if not depth:
        return leaf()

    def part(rank):
        return expression(chance, chance.randrange(depth), leaf).at_least(rank)

    shape = chance.randrange(12)
    if shape < 7:
        sign, rank = chance.choice(list(BINARY.items()))
        return Code(f"{part(rank)} {sign} {part(rank + 1)}", rank)
    if shape == 7:
        return Code(f"{chance.choice('-+!~*')} {part(UNARY)}", UNARY)
    if shape == 8:
        return Code(f"{part(3)} ? {part(ASSIGNMENT)} : {part(ASSIGNMENT)}", ASSIGNMENT)
    if shape == 9:
        return Code(f"(V)(Wide){part(UNARY)}", UNARY)
    if shape == 10:
        return Code(part(CLOSED) + chance.choice([".size()", f"[{part(ASSIGNMENT)}]"]))
    return Code(f"{part(ASSIGNMENT)}, {part(ASSIGNMENT)}", COMMA)


def spelled(text, a, b):
    return text.replace("@a", a).replace("@b", b)


def with_replacement(chance, kind, body, declaration, *, is_statement=False):
    """Give what defines OLD(a, b), outside the project and in it, and the options."""
    careful = spelled(body, "(a)", "(b)")
    function = declaration % spelled(body, "a", "b")
    end = ";" if is_statement else ""
    has_macro = chance.random() < 0.3 and bool(body)
    new = f"#define NEW(a, b) {spelled(body, 'a', 'b')}\n" if has_macro else ""
    text = "NEW(@a, @b)" if has_macro else body
    if kind == "pattern":
        rewrite = f"OLD($A, $B){end}=>{spelled(text, '$A', '$B')}{end if text else ''}"
        return "", new + function, {"rewrite": rewrite}
    if kind == "shape":
        outside = f"{function.replace('OLD', 'old')}\n#define OLD(...) old(__VA_ARGS__)"
        inside = f"#define SAME(v) {chance.choice(['v', '(v)'])}"
        return outside, inside, {"rename": f"OLD(a, b)=SAME({spelled(body, 'a', 'b')})"}
    if is_statement:
        old = chance.choice([f"do {{ {careful}; }} while (0)", "old(a, b)", careful or "(void)0"])
    else:
        old = chance.choice([f"({careful})", f"({careful})", "old(a, b)", careful])
    if chance.random() < 0.2 and body:
        old = chance.choice([old, spelled(body, "a", "b")])
        text, new = "old(@a, @b)", ""
    inside = f"{function.replace('OLD', 'old')}\n{new}#define OLD(a, b) {old}"
    return "", inside, {"replace": f"OLD(a, b)={spelled(text, 'a', 'b')}"}


def with_operators(chance, kind):
    effects = ["counters[0]++", "bump(1)", "counters[2] += x", "counters[3] = y"]
    chance.shuffle(effects)

    def value():
        roll = chance.random()
        if roll < 0.06 and effects:  # each touches its own counter, so their order is free
            effect = effects.pop()
            return Code(effect, ASSIGNMENT if "=" in effect else CLOSED)
        if roll < 0.08 and kind == "pattern":
            return Code("pair<1, 2>()")
        return Code(chance.choice(["x", "y", "z", "x", "y", "z", "sum", "HALF(y)"]))

    def call(leaf, depth):
        def operand():
            return call(leaf, depth - 1) if depth and chance.random() < 0.15 else leaf()

        a, b = (expression(chance, chance.randrange(3), operand).at_least(ASSIGNMENT) for _ in "ab")
        return Code(f"OLD({a}, {b})")

    def around(first, leaf):
        pending = [first]
        return expression(chance, chance.randrange(3), lambda: (pending or [leaf()]).pop())

    holes = ["@b", "@a"]
    body = expression(chance, 2, lambda: Code((holes or [chance.choice(["@a", "@b", "z"])]).pop()))
    text = body.at_least(ASSIGNMENT if kind == "shape" else COMMA)
    outside, inside, options = with_replacement(
        chance, kind, text, "V OLD(V a, V b) { return %s; }"
    )
    lines = ["#define sum x + y", "#define HALF(v) v >> z", "#define TRIPLE(v) v * z", inside]
    use, place = call(value, 1), chance.randrange(4)
    if place == 0:
        inner = call(lambda: Code(chance.choice("pqx")), 0)
        lines.append(f"#define WRAP(p, q) {around(inner, lambda: Code('y')).at_least(ASSIGNMENT)}")
        use = Code(use.text.replace("OLD", "WRAP", 1).replace("pair<1, 2>()", "z"))
    elif place == 1:
        use = Code(f"TRIPLE({use.text})")
    result = around(use, lambda: Code(chance.choice("xyz"))).at_least(ASSIGNMENT)
    lines.append(
        chance.choice(["V run() { return %s; }", "V run() { V r[] = {%s}; return r[0]; }"]) % result
    )
    return Program(outside, "\n".join(lines), options)


def with_template_arguments(chance, kind):
    def constant():
        first, second = chance.randrange(1, 4), chance.randrange(1, 4)
        return chance.choice([f"{first}", f"({first} > {second})", f"{first} + {second}", "1 | 2"])

    body = chance.choice(["@a > @b", "@a >> @b", "@a && @b", "@a >= @b", "@a ? @b : 4", "@a * @b"])
    declaration = "constexpr long OLD(long a, long b) { return %s; }"
    outside, inside, options = with_replacement(chance, kind, body, declaration)
    argument = chance.choice(["%s", "%s", "2 * %s", "%s + 1"]) % f"OLD({constant()}, {constant()})"
    run = f"V run() {{ return Number<{argument}>::value; }}"
    return Program(outside, f"{inside}\n{run}", options)


BODIES = [
    *("note(@a); note(@b)", "if (@a) note(@b)", "", "note(@a + @b)", "note(@b), note(@a)"),
    *("if (@a) note(x); else note(@b)", "for (V v : {x, y}) note(v * @a)", "{ note(@a - @b); }"),
]
PLACES = [
    *("USE;", "if (C) USE;", "if (C) USE; else note(y);", "if (C) note(z); else USE;"),
    *("for (int i = 0; i < 2; ++i) USE;", "do USE; while (0);", "TWICE USE;", "if (C) out: USE;"),
    *(
        "if (C) [[unlikely]] USE;",
        "switch (C) { case 1: USE; }",
        "if (C) if (x) USE; else note(y);",
    ),
    *(
        "if (C)\n#ifdef NEVER\n  note(z);\n#else\n  USE;\n#endif\n",
        "ONCE(USE);",
        "if (C) ONCE(USE);",
    ),
    "#ifndef NEVER\nif (C)\n#else\nnote(z);\n#endif\n  USE;",
    "\n#define STEP() USE\nif (C) STEP(); else note(y);",
    "\n#define STEP() USE;\nif (C) STEP()",
]


def with_statements(chance, kind):
    body = chance.choice(BODIES)
    declaration = "void OLD(V a, V b) { %s; }"
    outside, inside, options = with_replacement(chance, kind, body, declaration, is_statement=True)
    first = chance.choice(["x", "y", "x - y", "z | y", "x", "y", "bump(0)"])
    place = chance.choice(PLACES).replace("USE", f"OLD({first}, y + z)")
    place = place.replace("(C)", f"({chance.randrange(2)})")
    macros = "#define TWICE for (int i = 0; i < 2; ++i)\n#define ONCE(s) s"
    run = f"V run() {{\n{place}\nreturn note(z); }}"
    return Program(outside, f"{macros}\n{inside}\n{run}", options)


def with_fixed_order(chance, kind):
    old = chance.choice(["((void)(a), (b))", "(bool(a) ? (b) : z)"])
    text = chance.choice(["second(a, b)", "(void)a, b", "bool(a) ? b : z"])
    if ("?" in old) != ("?" in text) and "second" not in text:
        text = "second(a, b)"
    result = "bool(a) ? b : z" if "?" in old else "b"
    inside = f"V second(V a, V b) {{ return {result}; }}\n#define OLD(a, b) {old}"
    arguments = (chance.choice(["note(x)", "note(y)", "z", "V(trace)"]) for _ in "ab")
    run = f"V run() {{ return OLD({', '.join(arguments)}); }}"
    options = {"replace": f"OLD(a, b)={text}"}
    if kind == "pattern":
        options = {"rewrite": "OLD($A, $B)=>" + text.replace("a", "$A").replace(" b", " $B")}
    return Program("", f"{inside}\n{run}", options)


def generate(seed):
    chance, kind = random.Random(seed), KINDS[seed % 3]
    makers = [with_operators] * 7 + [with_template_arguments]
    if kind != "shape":  # a call shape keeps a call
        makers += [with_statements] * 4 + [with_fixed_order]
    return chance.choice(makers)(chance, kind)
