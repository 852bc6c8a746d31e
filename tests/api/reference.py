"""Writes docs/reference/python.md from the code's signatures and docstrings: `python -m tests.api.reference`."""

import ast
import inspect
import textwrap
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import ortolan
from tests.api.reference_contents import DESCRIPTIONS, EXAMPLES, INTRODUCTION, SECTIONS

PAGE = Path(__file__).resolve().parents[2] / "docs" / "reference" / "python.md"
WIDTH = 100


def find(name):
    """A name of `ortolan`, or `module:Name` within it."""
    module, _, name = name.rpartition(":")
    return getattr(import_module(f"ortolan.{module}") if module else ortolan, name)


def definition(thing):
    """Read as source, so that annotations and defaults keep the names that the code gives them."""
    return ast.parse(textwrap.dedent(inspect.getsource(inspect.unwrap(thing)))).body[0]


def signature(name, function, returns=True):
    given = function.args
    positional = [None] * (len(given.args) - len(given.defaults)) + given.defaults

    def written(argument, default=None):
        return ast.unparse(argument) + (f" = {ast.unparse(default)}" if default else "")

    parts = [written(*each) for each in zip(given.args, positional, strict=True) if each[0].arg not in ("self", "cls")]
    parts += [f"*{written(given.vararg)}"] if given.vararg else ["*"] * bool(given.kwonlyargs)
    parts += map(written, given.kwonlyargs, given.kw_defaults)
    parts += [f"**{written(given.kwarg)}"] if given.kwarg else []
    result = f" -> {ast.unparse(function.returns)}" if returns else ""
    line = f"{name}({', '.join(parts)}){result}"
    if len(line) > WIDTH:
        line = "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){result}"])
    return f"```text\n{line}\n```"


def described(name, node):
    """Its docstring, what the contents add to that, and its example."""
    parts = [ast.get_docstring(node), DESCRIPTIONS.get(name)]
    if not any(parts):
        raise ValueError(f"{name} needs a docstring.")
    return [*parts, f"```python\n{EXAMPLES[name].strip()}\n```" if name in EXAMPLES else None]


def row(*cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def is_property(function):
    return any(ast.unparse(each).endswith("property") for each in function.decorator_list)


def attributes(node):
    """The name, type, default and docstring of each field, member and property."""
    for each, following in pairwise([*node.body, None]):
        if isinstance(each, ast.FunctionDef) and is_property(each):
            yield each.name, ast.unparse(each.returns), "", ast.get_docstring(each) or ""
        elif isinstance(each, ast.AnnAssign | ast.Assign):
            annotated = isinstance(each, ast.AnnAssign)
            name = ast.unparse(each.target if annotated else each.targets[0])
            default = ast.unparse(each.value) if each.value else ""
            text = following.value.value if isinstance(following, ast.Expr) else ""
            yield name, ast.unparse(each.annotation) if annotated else "", default, text


def class_parts(thing, node, prefix, members):
    """`members` are the public ones. By default all are, except those that start with an underscore."""

    def is_public(name):
        return name in members if members else not name.startswith("_")

    title = thing.__name__
    # A base class that has no entry of its own is only a way to split the code.
    hidden = [
        base
        for base in thing.__bases__
        if base.__module__.startswith("ortolan") and base.__name__ not in ortolan.__all__
    ]
    body = [each for own in (*map(definition, hidden), node) for each in own.body]
    methods = {each.name: each for each in body if isinstance(each, ast.FunctionDef) and not is_property(each)}
    fields = [each for each in attributes(node) if is_public(each[0])]
    if missing := set(members) - set(methods) - {each[0] for each in fields}:
        raise ValueError(f"{title} has no {', '.join(sorted(missing))}.")
    if bases := [base.__name__ for base in thing.__bases__ if base.__name__ in ortolan.__all__]:
        yield f"It is a kind of `{bases[0]}`."
    if title in ortolan.__all__ and "__init__" in methods:
        yield signature(f"ortolan.{title}", methods["__init__"], returns=False)
        yield ast.get_docstring(methods["__init__"])
    if fields:
        lines = ["| Attribute | Type | Meaning |", "|---|---|---|"]
        for name, kind, default, text in fields:
            value = f"`{kind}`" * bool(kind) + (
                f" = `{default}`" if default and not default.startswith("field(") else ""
            )
            meaning = f"{text} {DESCRIPTIONS.get(f'{title}.{name}', '')}"
            lines.append(row(f"`{name}`", value if kind else f"`{default}`", meaning))
        yield "\n".join(lines)
    for name in filter(is_public, members or methods):
        if name in methods:
            owner = (
                title if any(ast.unparse(each) == "classmethod" for each in methods[name].decorator_list) else prefix
            )
            yield signature(f"{owner}.{name}", methods[name])
            yield from described(f"{title}.{name}", methods[name])


def page():
    parts = [INTRODUCTION.strip(), "\n".join(f"- [{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS)]
    for title, entries in SECTIONS.items():
        parts.append(f"## {title}")
        for name, prefix, members in entries:
            node = definition(thing := find(name))
            parts.append(f"### `{prefix}` (`{node.name}`)" if "." in prefix else f"### `{node.name}`")
            if inspect.isclass(thing):
                parts += [*described(node.name, node), *class_parts(thing, node, prefix, members.split())]
            else:
                parts += [signature(f"ortolan.{name.replace(':', '.')}", node), *described(node.name, node)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
