import ast
from collections import Counter

from tests.support import CHECKOUT


def test_no_name_stands_for_two_classes():
    modules = (ast.parse(file.read_bytes()) for file in (CHECKOUT / "refactor").rglob("*.py"))
    classes = (node for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in classes)
    assert [name for name, count in names.items() if count > 1] == []
