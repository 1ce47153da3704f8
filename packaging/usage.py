"""Reads what a program prints for --help."""
import re
import subprocess
from dataclasses import dataclass, field, replace

OPTION = re.compile(r"(?:(-\w), )?(--[a-z][a-z-]*)(?:(\[=| )([^\s\]]+))?")
# The words for values that the help lists only in prose.
CHOICES = {"V,...": "allow|ask|deny|kill", "F": "varint|be32"}


@dataclass
class Row:
    term: str
    text: str


@dataclass(frozen=True)
class Option:
    names: tuple[str, ...]
    value: str = ""  # a placeholder such as DIR, or choices such as json|ocsf
    is_joined: bool = False  # the value is optional, and follows a '='
    text: str = ""


@dataclass
class Help:
    usages: list[str]
    blocks: list[str | list[Row]] = field(default_factory=list)  # paragraphs and tables

    def rows(self) -> list[Row]:
        return [row for block in self.blocks if isinstance(block, list) for row in block]

    def options(self) -> list[Option]:
        found: dict[str, Option] = {}
        for row in self.rows():
            if match := OPTION.match(row.term):
                short, long, joint, value = match.groups("")
                if long in found:
                    found[long] = replace(found[long], value=f"{found[long].value}|{value}",
                                          text="")
                else:
                    found[long] = Option((short, long) if short else (long,),
                                         CHOICES.get(value, value), joint == "[=", row.text)
        for long in re.findall(r"\[(--[a-z-]+)\]", " ".join(self.usages)):
            found.setdefault(long, Option((long,)))
        return list(found.values())

    def operands(self) -> list[str]:
        """The placeholders or choices of the first usage. The last may end in '...'."""
        takes_value = {name for option in self.options() if option.value for name in option.names}
        words = re.sub(r"\[OPTION\]\.\.\.|[ []-- .*|<\w+|\| |[][()]", "", self.usages[0])
        operands = [word for before, word in zip(words.split(), words.split()[1:])
                    if not word.startswith("-") and before not in takes_value]
        verbs = dict.fromkeys(verb for row in self.rows() if row.term[0].islower()
                              for verb in row.term.split()[0].split("|"))
        return ["|".join(verbs) if word == "OP" else word for word in operands]

    def takes_command(self) -> bool:
        return bool(re.search(r"[ []-- ", self.usages[0]))


def read_table(lines: list[str]) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        term, *text = re.split(r"  +", line.strip(), maxsplit=1)
        if not line.startswith(" " * 7):
            rows.append(Row(term, "".join(text)))
        elif text:  # another value of the option above
            rows.append(Row(f"{rows[-1].term.split()[0]} {term}", text[0]))
        else:
            rows[-1].text += " " + term
    return rows


def printed(*argv: str) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_help(*argv: str) -> Help:
    head, *rest = printed(*argv, "--help").strip().split("\n\n")
    result = Help([line.strip() for line in head.removeprefix("Usage:").splitlines()])
    for block in rest:
        for part in re.findall(r"(?:^ .*\n)+|(?:^\S.*\n)+", block + "\n", re.MULTILINE):
            is_table = part.startswith(" ")
            result.blocks.append(read_table(part.splitlines()) if is_table else part.strip())
    return result


def read_commands(reins: str) -> dict[str, tuple[str, Help]]:
    """Each command's summary and help."""
    listed = re.findall(r"^  (\S+) +(.*)", printed(reins, "--help"), re.MULTILINE)
    return {name: (summary, read_help(reins, name)) for name, summary in listed}
