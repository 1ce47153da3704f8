"""Turns help texts and Markdown into the man macros."""
import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from usage import Help

GLYPHS = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "^": r"\(ha",
          "~": r"\(ti"}


def escape(text: str) -> str:
    text = "".join(GLYPHS.get(c, c) if c.isascii() else rf"\[u{ord(c):04X}]" for c in text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def bold(text: str) -> str:
    return rf"\fB{text}\fR"


def prose(text: str) -> str:
    return "".join(bold(escape(part)) if i % 2 else escape(part)
                   for i, part in enumerate(text.split("`")))


def synopsis(text: str) -> str:
    """What is typed as it stands is bold, and a placeholder is in italics."""
    def styled(part: str) -> str:
        if re.match(r"[-a-z]", part):
            return bold(escape(part))
        return rf"\fI{escape(part)}\fR" if part.isupper() else escape(part)
    return "".join(map(styled, re.split(r"(-[-\w]*|\w[-\w]*)", text)))


def usages(page: Help) -> Iterator[str]:
    yield "\n.br\n".join(map(synopsis, page.usages))


def description(page: Help) -> Iterator[str]:
    for block in page.blocks:
        if isinstance(block, str):
            yield from (".PP", prose(block))
            continue
        for row in block:
            yield from (".TP", synopsis(row.term), prose(row.text) or r"\&")


def inline(node: Node) -> str:
    inner = "".join(map(inline, node.children))
    match node.type:
        case "text":
            return escape(node.content)
        case "code_inline":
            return bold(escape(node.content))
        case "softbreak":
            return " "
        case "strong" | "em":
            return rf"\fI{inner}\fR"
        case "inline" | "link" | "paragraph" | "heading" | "th" | "td":
            return inner
    raise SystemExit(f"a man page cannot show Markdown's {node.type}")


def table(node: Node) -> Iterator[str]:
    """As a list, since a terminal is too narrow for these tables."""
    (_, *titles), *rows = ([inline(cell) for cell in row.children]
                           for part in node.children for row in part.children)
    for term, *cells in rows:
        lines = [f"{title}: {cell}" if len(titles) > 1 else cell
                 for title, cell in zip(titles, cells) if cell]
        yield from (".TP", term, "\n.br\n".join(lines))


def blocks(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        match node.type:
            case "heading" if node.tag == "h2":
                yield ".SH " + escape(title_of(node).upper())
            case "heading":
                yield ".SS " + escape(title_of(node))
            case "paragraph":
                yield from (".PP", inline(node))
            case "fence":
                yield from (".IP", ".EX", escape(node.content.rstrip()), ".EE")
            case "table":
                yield from table(node)
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children, 1):
                    yield r".IP \(bu 3" if node.type == "bullet_list" else f".IP {number}. 3"
                    yield inline(item.children[0])
                    if item.children[1:]:
                        yield from (".RS", *blocks(item.children[1:]), ".RE")
            case _:
                raise SystemExit(f"a man page cannot show Markdown's {node.type}")


def title_of(heading: Node) -> str:
    return heading.children[0].content.replace("`", "")


def section(path: str, title: str) -> Iterator[str]:
    """All that stands beneath a heading of a Markdown file."""
    with open(path, encoding="utf-8") as file:
        nodes = Node(MarkdownIt().enable("table").parse(file.read())).children
    headings = [(i, node) for i, node in enumerate(nodes) if node.type == "heading"]
    for start, heading in headings:
        if title_of(heading) == title:
            ends = [i for i, node in headings if i > start and node.tag <= heading.tag]
            return blocks(nodes[start + 1:min(ends, default=len(nodes))])
    raise SystemExit(f"{path} has no heading '{title}'; correct it in packaging/templates")
