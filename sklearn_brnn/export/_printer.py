"""A program as loops over arrays, which is what every source language shares."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from textwrap import wrap
from typing import ClassVar, NamedTuple

import numpy as np

from .._program.graph import DURING, ELEMENTWISE, Node
from . import tuning
from ._description import Description
from ._terms import Term, literal, spelled

Lines = Iterator[str]
PER_LINE = 3
COMMENT_BYTES = 110  # Fortran allows 132 characters, and compilers count bytes.
TURN = "i0"  # Counts the turns of `each`.


class Index(NamedTuple):
    """A position from 0: an expression, if any, plus a number."""

    variable: str = ""
    offset: int = 0

    def __add__(self, more: int) -> "Index":  # type: ignore[override]
        return Index(self.variable, self.offset + more)


def _arrays_read(nodes: list[Node], results: list[Node]) -> dict[Node, set[Node]]:
    """For each node that gets an array, those that it reads. Others are part of its expression."""
    readers, reads, lengths = defaultdict(list), {}, dict[Node, int]()
    for node in nodes:
        for operand in node.operands:
            readers[operand].append(node)
    inlined: dict[Node, set[Node]] = {}
    for node in nodes:
        own = set().union(*(inlined.get(each, {each}) for each in node.operands))
        lengths[node] = 1 + sum(lengths[each] for each in node.operands if each in inlined)
        reader, *others = readers[node] or [node]
        fits = not others and node not in results and lengths[node] < tuning.OPERATIONS_PER_LINE
        alike = reader.operation in ELEMENTWISE and (reader.size, reader.stage) == (
            node.size,
            node.stage,
        )
        if node.operation in (*ELEMENTWISE, "take") and fits and alike:
            inlined[node] = own
        elif not node.is_constant:
            reads[node] = own
    return reads


class Printer(ABC):
    """A language fills in the templates, and writes the frame around the `body`."""

    mark: str  # Starts a comment line.
    element: str  # From {name}, and {index} counted from `base`.
    base: int
    nan: str
    integer: str  # Makes an index of a double.
    calls: ClassVar[dict[str, str]]
    assign = "{0} = {1}"
    loop: tuple[str, ...]  # The opening line, from {i}, {stop} and {last}, and any closing one.
    when: tuple[str, ...]
    indent = "    "
    # The whole statements of product and distances, from {result}, {x}, {matrix}, {n} and {size}.
    by_column: ClassVar[dict[str, str]]

    def __init__(self, description: Description) -> None:
        self.description, self.n_targets = description, len(description.model.target_names)
        self.constants: dict[str, np.ndarray] = {}
        self.vectors = {"h0": len(description.names)}
        self.counters: set[str] = set()
        self._names = {node: "h0" for node in description.nodes if node.operation == "input"}
        self.body = list(self._statements(_arrays_read(description.nodes, description.results)))
        self.results = dict(zip(("y", "std"), map(self._name, description.results), strict=False))

    @abstractmethod
    def file(self, name: str) -> Lines: ...

    def digits(self, value: float) -> str:
        return repr(value)

    def number_lines(self, values: np.ndarray) -> list[str]:
        numbers = list(map(self.digits, values.tolist()))
        return [", ".join(numbers[i : i + PER_LINE]) for i in range(0, len(numbers), PER_LINE)]

    def header(self, entry: str) -> Lines:
        for text in self.description.header(f"x{entry}", f"y{entry}", self.base):
            # A preprocessor would read C's comment marks and trigraphs in a name.
            text = re.sub(r"(?<=/)(?=\*)|(?<=\*)(?=/)|(?<=\?)(?=\?)", " ", text)
            widest = max(len(character.encode()) for character in text)
            for line in wrap(text, COMMENT_BYTES // widest, subsequent_indent=" " * 8):
                # In C, a backslash at the end would join the next line to the comment.
                yield f"{self.mark} {line}" + "." * line.endswith("\\")

    def indented(self, lines: Iterable[str]) -> Lines:
        return (self.indent + line for line in lines)

    def _name(self, node: Node) -> str:
        if node.is_constant and node not in self._names:
            self._names[node] = name = f"c{len(self.constants)}"
            self.constants[name] = node.values.ravel(order="F")
        return self._names[node]

    def _cell(self, node: Node, at: Index) -> str:
        parts = [at.variable, str(at.offset + self.base or "")]
        index = " + ".join(filter(None, parts)) or "0"
        return self.element.format(name=self._name(node), index=index)

    def _entry(self, node: Node, at: Index) -> Term:
        at = at if node.size > 1 else Index()
        if node.is_constant and not at.variable:
            value = node.values[at.offset].item()
            return literal(self.nan if np.isnan(value) else self.digits(value))
        if node.is_constant or node in self._names:
            return Term(self._cell(node, at))
        return self._computed(node, at)

    def _computed(self, node: Node, at: Index) -> Term:
        if node.operation != "take":
            operands = [self._entry(each, at) for each in node.operands]
            return spelled(node.operation, operands, self.calls, " ")
        source, positions = node.operands
        if source.size == 1 or (np.diff(positions.values) == 1).all():
            return self._entry(source, at + int(positions.values[0]))
        return self._entry(source, Index(self.integer.format(self._cell(positions, at))))

    def _block(self, frame: Iterable[str], lines: Iterable[str]) -> Lines:
        opening, *closing = frame
        yield from [opening, *self.indented(lines), *closing]

    def _loop(self, counter: str, stop: int, lines: Iterable[str]) -> Lines:
        self.counters.add(counter)
        frame = (line.format(i=counter, stop=stop, last=stop - 1) for line in self.loop)
        return self._block(frame, lines)

    def _fill(
        self, node: Node, size: int, value: Callable[[Index], object], start: int = 0
    ) -> Lines:
        at = Index("i" * (size > 1))
        line = self.assign.format(self._cell(node, at + start), value(at))
        return self._loop("i", size, [line]) if size > 1 else iter([line])

    def _compute(self, node: Node) -> Lines:
        first, *others = node.operands
        match node.operation:
            case "product" | "distances":
                self.counters.add("i")
                result, x, matrix = map(self._name, (node, first, *others))
                sizes = {"n": first.size, "size": node.size}
                text = self.by_column[node.operation].format(
                    result=result, x=x, matrix=matrix, **sizes
                )
                yield from text.split("\n")
            case "join":
                starts = np.cumsum([0, *(part.size for part in node.operands)]).tolist()
                for part, start in zip(node.operands, starts, strict=False):
                    yield from self._fill(node, part.size, partial(self._entry, part), start)
            case "least":
                least = self._cell(node, Index())
                lower = self.calls["minimum"].format(least, self._cell(first, Index("i")))
                yield self.assign.format(least, self._cell(first, Index()))
                yield from self._loop("i", first.size, [self.assign.format(least, lower)])
            case "each":
                start = f"{node.size} * {TURN}"
                yield from self._fill(
                    node,
                    node.size,
                    lambda at: self._cell(first, Index(f"{start} + {at.variable or 0}")),
                )
            case "average":
                count = self._entry(others[0], Index())
                yield from self._fill(
                    node,
                    node.size,
                    lambda at: f"{self._cell(node, at)} + {self._entry(first, at)} / {count}",
                )
            case _:
                yield from self._fill(node, node.size, partial(self._computed, node))

    def _new_vector(self, size: int) -> str:
        self.vectors[name := f"h{len(self.vectors)}"] = size
        return name

    def _in_turn(self, nodes: list[Node], reads: dict[Node, set[Node]], kept: set[Node]) -> Lines:
        """An array is used again once nothing more reads it, since they all lie on the stack."""
        last_reader = {source: node for node in nodes for source in reads[node]}
        spare, own = defaultdict[int, list[str]](list), set(nodes) - kept
        for node in nodes:
            free = spare[node.size]
            self._names[node] = free.pop() if free else self._new_vector(node.size)
            yield from self._compute(node)
            for source in sorted(reads[node] & own, key=lambda each: each.number):
                if last_reader[source] is node:
                    spare[source.size].append(self._names[source])

    def _statements(self, reads: dict[Node, set[Node]]) -> Lines:
        averages = [node for node in reads if node.operation == "average"]
        kept = {each for node in reads for each in reads[node] if each.stage < node.stage}
        computed = [node for node in reads if node.operation not in ("input", "average")]
        for stage, nodes in groupby(computed, lambda node: node.stage):
            lines = list(self._in_turn(list(nodes), reads, kept | {*self.description.results}))
            yield from self._turns(lines, averages) if stage == DURING else lines

    def _turns(self, lines: list[str], averages: list[Node]) -> Lines:
        for node in averages:
            self._names[node] = self._new_vector(node.size)
            yield from self._fill(node, node.size, lambda _: self.digits(0.0))
            lines += self._compute(node)
        table, count = next(n for n in self.description.nodes if n.operation == "each").operands
        frame = (line.format(f"{TURN} < {self._entry(count, Index())}") for line in self.when)
        yield from self._loop(TURN, table.values.shape[1], self._block(frame, lines))
