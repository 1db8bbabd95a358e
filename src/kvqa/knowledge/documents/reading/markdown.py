"""Markdown, without its marks."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from kvqa.knowledge.documents.reading.blocks import LOWEST_LEVEL, Block, Piece, Reading, is_like_a_heading, table_blocks
from kvqa.knowledge.documents.reading.html import read_html

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n(?:[ -] .*\n)*)+(?:---|\.\.\.)\n")
_DECLARED_TITLE = re.compile(r"""^title: *["']?(.*?)["']? *$""", re.MULTILINE)


def read_markdown(text: str) -> Reading:
    front = match[0] if (match := _FRONT_MATTER.match(text)) else ""
    tree = SyntaxTreeNode(_PARSER.parse("\n" * front.count("\n") + text[len(front) :]))
    return Reading(list(_blocks(tree, False)), title=title[1] if (title := _DECLARED_TITLE.search(front)) else "")


def _blocks(parent: SyntaxTreeNode, in_list: bool) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "heading":
            yield Block(_pieces(node), int(node.tag[1]))
        elif node.type == "paragraph":
            block = Block(_pieces(node), is_item=in_list)
            marks = [child.type for child in node.children[0].children if child.content or child.children]
            is_heading = marks == ["strong"] and not in_list and is_like_a_heading(block.text)
            yield block._replace(level=LOWEST_LEVEL) if is_heading else block
        elif node.type == "table":
            rows = (row for part in node.children for row in part.children)
            yield from table_blocks(([Block(_pieces(cell)).text for cell in row.children], _line(row)) for row in rows)
        elif node.type == "html_block":
            yield from read_html("\n" * (_line(node) - 1) + node.content).blocks
        elif node.type in ("fence", "code_block"):
            lines = enumerate(node.content.split("\n"), _line(node) + (node.type == "fence"))
            yield from (Block([Piece(line, number)], is_item=True) for number, line in lines)
        else:
            yield from _blocks(node, in_list or node.type == "list_item")


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _pieces(node: SyntaxTreeNode) -> list[Piece]:
    """Text that is struck out no longer holds, and a picture's description is not shown."""
    pieces, line, waiting = [], _line(node), node.children[::-1]
    while waiting:
        part = waiting.pop()
        if part.type in ("text", "code_inline"):
            pieces.append(Piece(part.content, line))
        elif part.type in ("softbreak", "hardbreak") or (part.type == "html_inline" and part.content.startswith("<br")):
            pieces.append(Piece(" ", line))
            line += part.type != "html_inline"
        elif part.type not in ("s", "image"):
            waiting += part.children[::-1]
    return pieces
