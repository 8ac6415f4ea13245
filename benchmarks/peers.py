"""The PT_ to PD_ rename and a pattern, as one would write them for other tools."""

from pathlib import Path

_OLD = "PT_(REGISTER|DECLARE_)"
_CONFIG = """\
ruleDirs: [rules]
languageGlobs:
  cpp: ["*.h", "*.cc", "*.cu", "*.cuh", "*.kps"]
"""
_RULE = f"""\
id: pt-register
language: cpp
rule:
  pattern: $NAME
  regex: ^_*{_OLD}
  any: [{{kind: identifier}}, {{kind: type_identifier}}, {{kind: field_identifier}}]
transform:
  NEW: {{replace: {{source: $NAME, replace: PT_, by: PD_}}}}
fix: $NEW
"""
_CAST_RULE = """\
id: cast
language: cpp
rule:
  pattern: {context: "int v = static_cast<$T>($X);", selector: call_expression}
fix: Convert<$T>()($X)
"""
SED_THEN_FORMAT = [
    "sh",
    "-c",
    "rg -l0 PADDLE_ENFORCE . | xargs -0 sed -i s/PADDLE_ENFORCE/PD_ENFORCE/g"
    " && git diff -U0 | clang-format-diff.py -i -p1",
]


def _scan(folder: Path, rule: str) -> list[str]:
    (folder / "rules").mkdir(parents=True)
    (folder / "rules" / "rule.yml").write_text(rule)
    (config := folder / "sgconfig.yml").write_text(_CONFIG)
    return ["ast-grep", "scan", "-c", str(config), "-U"]


def pattern_command(scratch: Path) -> list[str]:
    return _scan(scratch / "cast", _CAST_RULE)


def peer_commands(scratch: Path) -> dict[str, list[str]]:
    scan = _scan(scratch / "rename", _RULE)
    on_matching_files = ["sh", "-c", f"rg -l0 '{_OLD}' . | xargs -0 \"$@\"", "sh"]
    return {
        "ast-grep scan -U": scan,
        "ast-grep on files chosen by ripgrep": [*on_matching_files, *scan],
        "rg -l, then sed -i": [*on_matching_files, "sed", "-i", "-E", rf"s/{_OLD}/PD_\1/g"],
    }
