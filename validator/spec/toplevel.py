"""Runs a spec's files: imports, `return` at top level, and what holds between steps."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vigil.validator.errors import InputError, Location
from vigil.validator.interface import Interface
from vigil.validator.obligations import Invariant
from vigil.validator.spec.expressions import STEP_ONLY, Scope
from vigil.validator.spec.invariants import read_invariant
from vigil.validator.spec.outcome import expect_output
from vigil.validator.spec.run import Run, StepOnlyError
from vigil.validator.spec.source import Source, load
from vigil.validator.spec.state import TableRef
from vigil.validator.spec.statements import Block, assigned_names
from vigil.validator.spec.structures import reference
from vigil.validator.spec.values import Object, Value, each, suggest
from vigil.validator.terms import FALSE, Term

_MOST_IMPORTS = 50


@dataclass(eq=False)
class Namespace(Object):
    """An imported spec. Its names are the importer's too."""

    scope: Scope
    noun = "the imported spec"

    def field_names(self) -> Iterable[str]:
        return self.scope.names

    def attribute(self, run: Run, name: str) -> Value:
        return self.scope.names[name] if name in self.scope.names else super().attribute(run, name)


@dataclass
class Files:
    """What the passes over one spec share."""

    interface: Interface
    sources: dict[Path, Source] = field(default_factory=dict)
    invariants: list[Invariant] = field(default_factory=list)
    complete_at: Location | None = None

    def source(self, path: Path) -> Source:
        if path not in self.sources:
            self.sources[path] = load(path)
        return self.sources[path]


def is_invariant(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "invariant"


@dataclass(eq=False, kw_only=True)
class TopLevel(Block):
    """A file's statements, for one packet."""

    files: Files
    imported: dict[Path, Term] = field(default_factory=dict)  # when each has run
    importers: tuple[Path, ...] = ()

    def finish(self, value: Value) -> None:
        run = self.run
        each(run, value, lambda alternative: expect_output(run, alternative))
        run.alive &= ~run.local

    def call_for_effect(self, call: ast.Call) -> None:
        if not is_invariant(call):
            super().call_for_effect(call)

    def statement(self, node: ast.stmt) -> bool:
        self.run.where = self.source.where(node)
        match node:
            case ast.ImportFrom("state", aliases, 0):
                for alias in aliases:
                    self.scope.names[alias.asname or alias.name] = self._table(alias.name)
                return True
            case ast.ImportFrom(str(module), aliases, 0):
                goes_on = self._import(module)
                self.run.where = self.source.where(node)
                for alias in aliases:
                    if alias.name != "*" and goes_on:
                        value = Namespace(self.scope).attribute(self.run, alias.name)
                        self.scope.names[alias.asname or alias.name] = value
                return goes_on
            case ast.Import(aliases):
                for alias in aliases:
                    if not self._import(alias.name):
                        return False
                    self.scope.names.setdefault(alias.asname or alias.name, Namespace(self.scope))
                return True
        return super().statement(node)

    def _table(self, name: str) -> TableRef:
        tables = {alias: t for t in self.files.interface.tables for alias in t.spec_names}
        if name not in tables:
            remedy = suggest(name, tables) or "declare it with NF_STATE and NF_EXPORT_STATE"
            raise self.run.error(f"the NF has no table `{name}`", remedy)
        return reference(tables[name])

    def _import(self, name: str) -> bool:
        run, path = self.run, self.source.path.with_name(f"{name}.py")
        importers = (*self.importers, self.source.path)
        if not path.is_file():
            remedy = "a spec imports only files beside it, and tables: `from state import table`"
            raise run.error(f"there is no spec {path.name} beside this one", remedy)
        if path in importers or len(importers) > _MOST_IMPORTS:
            raise run.error(f"{path.name} is imported in a cycle, or over {_MOST_IMPORTS} deep")
        source = self.files.source(path)
        inner = type(self)(
            run, source, self.scope, files=self.files, imported=self.imported, importers=importers
        )
        # As in Python, a file runs only the first time that a branch imports it.
        before = self.imported.get(path, FALSE)
        self.imported[path] = before | run.local
        return self._branch(~before, lambda: inner.run_all(source.tree.body), lambda: True)


@dataclass(eq=False, kw_only=True)
class Declarations(TopLevel):
    """A file's statements, with no packet. This finds its invariants, COMPLETE and functions."""

    def call_for_effect(self, call: ast.Call) -> None:
        if is_invariant(call):
            try:
                self.files.invariants.append(read_invariant(self, call, self.files.interface))
            except StepOnlyError as error:
                remedy = "an invariant speaks only of tables, settings and `now`"
                raise InputError(error.message, error.where, remedy) from None

    def statement(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Return | ast.Assert):
            return True
        if isinstance(node, ast.Assign) and "COMPLETE" in assigned_names(node.targets):
            self.files.complete_at = self.source.where(node)
        names = dict(self.scope.names)
        try:
            return super().statement(node)
        except StepOnlyError:
            self._refuse_declarations_in(node)
            self.scope.names = names | dict.fromkeys(assigned_names([node]), STEP_ONLY)
            return True

    def _refuse_declarations_in(self, node: ast.stmt) -> None:
        """They would be lost, since the statement is skipped here."""
        for part in ast.walk(node):
            if is_invariant(part) or (isinstance(part, ast.Name) and part.id == "COMPLETE"):
                raise InputError(
                    "invariant() and COMPLETE cannot depend on the packet",
                    self.source.where(part),
                    "move it out of the `if` or `for`",
                )
            if isinstance(part, ast.Import | ast.ImportFrom):
                before = len(self.files.invariants), self.files.complete_at
                self.statement(part)
                if before != (len(self.files.invariants), self.files.complete_at):
                    raise InputError(
                        "a spec with invariant() or COMPLETE cannot be imported for some packets",
                        self.source.where(part),
                        "move the import out of the `if` or `for`",
                    )
