"""Carrying what a learner changed in a lesson's settings cell."""

import ast

from dlt_course.copy.files import fingerprint


def statement_prints(source: str) -> list[str]:
    return [fingerprint(ast.unparse(statement)) for statement in ast.parse(source).body]


def carry_settings(theirs: str, given: list[str], new: str) -> str:
    """The new cell with the learner's values. Any other code of theirs follows at its end."""
    lines = new.encode().split(b"\n")  # as bytes, which is what ast counts
    added: list[str] = []
    defaults = {
        ast.unparse(each.targets[0]): each.value
        for each in ast.parse(new).body
        if isinstance(each, ast.Assign) and each.lineno == each.end_lineno
    }
    for statement, its_print in zip(ast.parse(theirs).body, statement_prints(theirs), strict=True):
        if its_print in given:
            continue
        if (
            isinstance(statement, ast.Assign)
            and isinstance(statement.value, ast.Constant | ast.UnaryOp)
            and (default := defaults.pop(ast.unparse(statement.targets[0]), None))
            and not added
        ):
            value = (ast.get_source_segment(theirs, statement.value) or "").encode()
            line = lines[default.lineno - 1]
            before, after = line[: default.col_offset], line[default.end_col_offset :]
            lines[default.lineno - 1] = before + value + after
        else:
            added.append(ast.get_source_segment(theirs, statement) or "")
    return "\n".join([b"\n".join(lines).decode(), *added])
