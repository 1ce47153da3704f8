"""Fills a template from the programs' help and from the docs: expand.py BUILD TEMPLATE

A line "@NAME ARGUMENT..." is replaced with what the method NAME yields.
"""
import os
import re
import shlex
import sys
import time
from collections.abc import Iterator

import completions
import roff
from usage import Help, printed, read_commands, read_help


class Directives:
    def __init__(self, build: str) -> None:
        self.build = build
        self.reins = f"{build}/reins"

    def title(self, name: str, section: str) -> Iterator[str]:
        day = time.strftime("%Y-%m-%d", time.gmtime(int(os.environ["SOURCE_DATE_EPOCH"])))
        yield f'.TH {name} {section} {day} "{printed(self.reins, "--version").strip()}"'
        yield from (".nr HY 0", ".nh", ".ad l")

    def section(self, path: str, title: str) -> Iterator[str]:
        return roff.section(path, title)

    def usages(self, program: str) -> Iterator[str]:
        return roff.usages(read_help(f"{self.build}/{program}"))

    def description(self, program: str) -> Iterator[str]:
        return roff.description(read_help(f"{self.build}/{program}"))

    def summaries(self) -> Iterator[str]:
        for name, (summary, _) in read_commands(self.reins).items():
            yield from (".TP 14", roff.synopsis(name), roff.prose(summary))

    def commands(self) -> Iterator[str]:
        for name, (_, page) in read_commands(self.reins).items():
            yield f".SS reins {roff.escape(name)}"
            yield from (*roff.usages(page), *roff.description(page))

    def pages(self) -> dict[str, Help]:
        return {name: page for name, (_, page) in read_commands(self.reins).items()} | {
            "reinsd": read_help(f"{self.build}/reinsd")}

    def bash_cases(self) -> Iterator[str]:
        return completions.bash(self.pages())

    def zsh_cases(self) -> Iterator[str]:
        return completions.zsh(self.pages())

    def bash_commands(self) -> Iterator[str]:
        yield "\t\t" + " ".join(read_commands(self.reins))

    def zsh_commands(self) -> Iterator[str]:
        for name, (summary, _) in read_commands(self.reins).items():
            yield "\t\t" + shlex.quote(f"{name}:{summary}")


def expand(line: str, directives: Directives) -> str:
    if not line.startswith("@"):
        return line
    name, *arguments = shlex.split(line[1:])
    return "".join(f"{text}\n" for text in getattr(directives, name)(*arguments))


def main(build: str, template: str) -> None:
    directives = Directives(build)
    with open(template, encoding="utf-8") as lines:
        text = "".join(expand(line, directives) for line in lines)
    # A heading starts a paragraph by itself.
    sys.stdout.write(re.sub(r"^(\.S[HS] .*\n)\.PP\n", r"\1", text, flags=re.MULTILINE))


if __name__ == "__main__":
    main(*sys.argv[1:])
