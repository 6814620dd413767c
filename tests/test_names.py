"""What a newcomer meets first: each public name has an example, and each class a name of its own."""

import ast
import doctest
import inspect
import re
from collections import defaultdict
from pathlib import Path

import vscheck

ROOT = Path(__file__).parents[1]


def modules(*folders):
    files = (file for folder in folders for file in sorted((ROOT / folder).rglob("*.py")))
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes()) for file in files}


def test_each_public_name_has_an_example():
    """pytest runs the examples. A value such as `t` has no docstring of its own, so any may show it."""
    documented = (ast.Module, ast.ClassDef, ast.FunctionDef)
    nodes = [node for tree in modules("vscheck").values() for node in ast.walk(tree)]
    every = [ast.get_docstring(node) or "" for node in nodes if isinstance(node, documented)]

    def has_example(name):
        value = getattr(vscheck, name)
        own = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
        if own and getattr(value, "__module__", "vscheck").startswith("vscheck"):
            return bool(doctest.DocTestParser().get_examples(value.__doc__ or ""))
        examples = (each for text in every for each in doctest.DocTestParser().get_examples(text))
        return any(re.search(rf"\b{name}\b", example.source) for example in examples)

    assert [name for name in vscheck.__all__ if not has_example(name)] == []


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for file, tree in modules("vscheck", "proofs").items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(f"{file}:{node.lineno}")
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
