"""Counts the lines that must be right for a verdict of the checker to be right.

python benchmarks/trusted.py [PACKAGE ...]

They are those of the packages named (by default vscheck.checker), and of every module that these import,
directly or not. Code lines leave out blank lines, comments and docstrings.
"""

import ast
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(find_spec("vscheck").origin).parent


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {name_of(path): path.read_text("utf-8") for path in sorted(ROOT.rglob("*.py"))}


def imports(module):
    """Those inside functions count too, and those for annotations alone do not."""
    tree = ast.parse(SOURCES[module])
    tree.body = [
        n for n in tree.body if not (isinstance(n, ast.If) and ast.unparse(n.test) == "TYPE_CHECKING")
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in names)


def closure(packages):
    found = [name for name in SOURCES if any(f"{name}.".startswith(f"{package}.") for package in packages)]
    for module in found:
        found += [name for name in dict.fromkeys(imports(module)) if name in SOURCES and name not in found]
    return found


def sizes(module):
    lines = SOURCES[module].splitlines()
    docstrings = {
        number
        for node in ast.walk(ast.parse(SOURCES[module]))
        if isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
        for number in range(node.lineno, node.end_lineno + 1)
    }
    code = [line.strip() for number, line in enumerate(lines, 1) if number not in docstrings]
    return len(lines), sum(bool(line) and not line.startswith("#") for line in code)


def row(label, modules):
    lines, code = map(sum, zip(*map(sizes, modules), strict=True))
    print(f"| {label} | {len(modules)} | {lines:,} | {code:,} |")


def main(packages):
    trusted, groups = closure(packages), defaultdict(list)
    evaluation = [module for module in closure(["vscheck.checker.verdicts"]) if ".expressions." in module]
    for module in trusted:
        parts = module.split(".")
        folder = "/".join(parts[1 : 3 if parts[1:3] == ["checker", "kernel"] else 2])
        groups[folder + ", as far as `check_statement` uses it" * (module in evaluation)].append(module)
    print("| part | files | lines | code lines |\n|---|---|---|---|")
    for label, modules in sorted(groups.items()):
        row(label, modules)
    row(
        "the packages named, and evaluation",
        [m for m in trusted if m.startswith(packages) or m in evaluation],
    )
    row("all that they import", trusted)
    row("the whole of vscheck", list(SOURCES))


if __name__ == "__main__":
    main(tuple(sys.argv[1:] or ["vscheck.checker"]))
