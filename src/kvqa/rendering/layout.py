"""Where a graph's nodes and edges go on the page.

A graph is unfolded into trees that read from left to right, so that each fact gets a line of its own and no edges
cross. An entity that is reached by several routes is drawn at each.
"""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from unicodedata import east_asian_width

from kvqa.graphs.scene import Triple
from kvqa.text.relations import in_words

LINE_HEIGHT = 15
_PADDING, _ROW_GAP, _TREE_GAP, _BEND = 9, 8, 10, 22


@dataclass(frozen=True)
class Grid:
    """How many hops a tree may have, and the room in pixels for a node and for the edge that leads to it."""

    name: str
    hops: int
    node: int
    edge: int


WIDE = Grid("wide", hops=2, node=136, edge=126)
NARROW = Grid("narrow", hops=1, node=108, edge=108)


@dataclass
class Node:
    """One drawn entity. `x` is its left edge and `y` its middle; `fact` joins it to its parent."""

    name: str
    lines: list[str]
    x: int
    width: float
    y: float = 0
    fact: Triple | None = None
    inward: bool = False
    """Whether `fact` points from this node to its parent."""
    label: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    @property
    def height(self) -> int:
        return LINE_HEIGHT * len(self.lines) + 13

    @property
    def room(self) -> int:
        """The height of its row. An edge's label takes a line above the edge and, if long, one below."""
        return max(self.height, LINE_HEIGHT * 2 + 6 if len(self.label) > 1 else 0) + _ROW_GAP


@dataclass(frozen=True)
class Edge:
    """A curve from `parent` to x = `start`, then a level stretch that carries the label, up to `child`."""

    parent: Node
    child: Node
    start: int


@dataclass(frozen=True)
class Layout:
    grid: Grid
    width: float
    height: float
    nodes: list[Node]
    edges: list[Edge]


def lay_out(triples: Iterable[Triple], lit: Collection[Triple], entities: Iterable[str], grid: Grid) -> Layout:
    """Place each distinct triple once, those in `lit` first, then the `entities` that no triple mentions."""
    waiting = sorted(dict.fromkeys(triples), key=lambda triple: triple not in lit)
    mentioned = {name.casefold() for triple in waiting for name in (triple.head, triple.tail)}
    nodes: list[Node] = []
    edges: list[Edge] = []
    top = 0.0
    while waiting:
        degrees = Counter(name for triple in waiting for name in (triple.head, triple.tail))
        root = _node(waiting[0].head if waiting[0] in lit else degrees.most_common(1)[0][0], 0, grid)
        level = [root]
        for hop in range(1, grid.hops + 1):
            nodes += level
            for parent in level:
                _grow(parent, waiting, hop, grid)
                edges += [Edge(parent, child, parent.x + grid.node + _BEND) for child in parent.children]
            level = [child for parent in level for child in parent.children]
        nodes += level
        top = _stack(root, top) + _TREE_GAP

    width = max((node.x + node.width for node in nodes), default=0.0)
    limit, left, row = grid.node + grid.hops * (grid.node + grid.edge), 0, 0
    for name in dict.fromkeys(entities):
        if name.casefold() not in mentioned:
            node = _node(name, 0, grid)
            if left + node.width > limit:
                top, left, row = top + row, 0, 0
            node.x, node.y = left, top + node.room / 2
            left, row = left + round(node.width) + _ROW_GAP, max(row, node.room)
            width = max(width, node.x + node.width)
            nodes.append(node)
    return Layout(grid, width, top + row, nodes, edges)


def _grow(parent: Node, waiting: list[Triple], hop: int, grid: Grid) -> None:
    """Move the waiting triples that touch `parent` into its children."""
    name = parent.name.casefold()
    for triple in [triple for triple in waiting if name in (triple.head.casefold(), triple.tail.casefold())]:
        inward = triple.head.casefold() != name
        if inward and hop == grid.hops > 1 and sum(other.head == triple.head for other in waiting) > 1:
            continue  # it reads better beside the other facts about its head
        waiting.remove(triple)
        child = _node(triple.head if inward else triple.tail, hop, grid)
        child.fact, child.inward = triple, inward
        child.label = _wrap(in_words(triple.relation), grid.edge - _BEND - 6, size=11.5, most=2)
        parent.children.append(child)


def _stack(node: Node, top: float) -> float:
    """Give a tree its rows from `top` down, each parent level with the middle of its children; return its bottom."""
    bottom = top + max(0, node.room - sum(map(_height, node.children))) / 2
    for child in node.children:
        bottom = _stack(child, bottom)
    bottom = top + _height(node)
    middle = (node.children[0].y + node.children[-1].y) / 2 if node.children else top
    node.y = min(max(middle, top + node.room / 2), bottom - node.room / 2)
    return bottom


def _height(node: Node) -> int:
    return max(node.room, sum(map(_height, node.children)))


def _node(name: str, hop: int, grid: Grid) -> Node:
    lines = _wrap(name, grid.node - 2 * _PADDING, size=13, most=3)
    width = max(_width(line, 13) for line in lines) + 2 * _PADDING
    return Node(name, lines, hop * (grid.node + grid.edge), min(max(round(width), 36), grid.node))


def _width(text: str, size: float) -> float:
    """A generous guess for a sans-serif font: the picture is made without knowing the reader's."""

    def ems(letter: str) -> float:
        if east_asian_width(letter) in "WF":
            return 1.0
        return 0.9 if letter in "mwMW" else 0.33 if letter in " iljtfr.,:'" else 0.72 if letter.isupper() else 0.58

    return size * sum(map(ems, text))


def _wrap(text: str, room: float, size: float, most: int) -> list[str]:
    text = " ".join(text[:200].split())
    for letters in range(24, 2, -1):
        lines = textwrap.wrap(text, letters) or [""]
        if len(lines) > most:
            lines[most - 1 :] = [lines[most - 1][: letters - 1] + "…"]
        if all(_width(line, size) <= room for line in lines):
            break
    return lines
