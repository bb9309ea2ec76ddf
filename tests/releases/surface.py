"""What a program can be written against: Python names, commands, routes, rule ids and settings."""

import ast
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import click
from django.urls import URLResolver, get_resolver

import memoryhub
import projects
from memoryhub.audit.catalog import RULES
from memoryhub.cli import main

# Importing these starts a program, or a scanner.
NOT_IMPORTED = ("memoryhub.__main__", "memoryhub.wsgi")


def python_names():
    """By module: each public name with its parameters, or None. A member is named `Class.member`."""
    found = {}
    for package in (memoryhub, projects):
        below = (each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
        for name in (package.__name__, *below):
            if name not in NOT_IMPORTED and ".migrations" not in name:
                module = import_module(name)
                found[name] = {each: parameters_of(find(module, each)) for each in _defined_in(module)}
    return found


def find(module, dotted):
    """Raises `AttributeError`. A field of a dataclass counts, though only its instances have it."""
    owner, _, member = dotted.partition(".")
    found = getattr(module, owner)
    if not member:
        return found
    is_declared = any(member in vars(base).get("__annotations__", {}) for base in found.__mro__)
    return None if is_declared else getattr(found, member)


def parameters_of(value):
    """In order, as `name`, `*name` or `**name`. One that is optional ends in `=`, and `*` starts keywords."""
    if not (inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value) if callable(value) else None)):
        return None
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:  # It is built in.
        return None
    spelled = []
    for each in parameters:
        if each.kind is each.KEYWORD_ONLY and not any(name.startswith("*") for name in spelled):
            spelled.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        spelled.append(f"{stars}{each.name}{'' if each.default is each.empty else '='}")
    return " ".join(spelled)


def _defined_in(module):
    """A name that a module only imports is not its own, unless a package takes it from its own modules."""
    tree = ast.parse(Path(module.__file__).read_text())
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith(f"{module.__name__}."):
            yield from (alias.asname or alias.name for alias in node.names)
        for name in _bound_by(node):
            yield name
            if isinstance(node, ast.ClassDef):
                members = (member for each in node.body for member in _bound_by(each))
                yield from (f"{name}.{member}" for member in members if _has(module, f"{name}.{member}"))


def _has(module, dotted):
    """A metaclass takes some away, such as a form's fields."""
    try:
        find(module, dotted)
    except AttributeError:
        return False
    return True


def _bound_by(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        names = [node.name]
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = (part for target in targets for part in getattr(target, "elts", [target]))
        names = [part.id for part in parts if isinstance(part, ast.Name)]
    else:
        names = []
    return [name for name in names if not name.startswith("_")]


def commands(command=main, words="memoryhub"):
    """Each command, and each command followed by one of its flags."""
    yield words
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"{words} {flag}" for flag in (*option.opts, *option.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{words} {name}")


def routes_in(patterns, prefix="/", namespace=""):
    """Each route's name, and its path with the parameters left in."""
    for pattern in patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes_in(pattern.url_patterns, path, inner)
        else:
            yield f"{namespace}{pattern.name}", path


def interfaces():
    source = "".join(path.read_text() for path in Path(memoryhub.__file__).parent.rglob("*.py"))
    routes = routes_in(get_resolver().url_patterns)
    return {
        "commands": sorted(commands()),
        "routes": sorted({f"{name} {path}" for name, path in routes if not name.startswith("admin:")}),
        "rules": sorted(RULES),
        "settings": sorted(set(re.findall(r'"(MEMORYHUB_\w+)"', source))),
    }
