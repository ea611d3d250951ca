"""Finding the text of a definition, with all that it needs, in a file or in a notebook's cells."""

import ast
from dataclasses import dataclass

from helpers.cells import globals_read


@dataclass(frozen=True)
class Definition:
    text: str
    lines: slice  # where it stands in its source


def definitions_in(source: str) -> dict[str, Definition]:
    """The last top-level statement that binds each name."""
    lines = source.split("\n")
    found: dict[str, Definition] = {}
    for node in ast.parse(source).body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        place = slice(first - 1, node.end_lineno)
        found |= dict.fromkeys(_bound_by(node), Definition("\n".join(lines[place]), place))
    return found


def with_needs(name: str, known: dict[str, Definition]) -> list[str]:
    """The text of a definition, after that of each import, constant and helper that it uses."""
    seen, texts = set(), []

    def visit(each: str) -> None:
        if each in known and each not in seen:
            seen.add(each)
            for needed in globals_read(compile(known[each].text, each, "exec")):
                visit(needed)
            texts.append(known[each].text)

    visit(name)
    return list(dict.fromkeys(texts))


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = [part for target in targets for part in getattr(target, "elts", [target])]
        return [part.id for part in parts if isinstance(part, ast.Name)]
    return []
