"""What each command takes, as the branches of a shell's `case`."""
import re
from collections.abc import Iterator
from shlex import quote

from usage import Help, Option


def operands_of(name: str, page: Help) -> list[str]:
    operands = page.operands()
    return operands if name == "reinsd" else operands[1:]  # the first is the command's name


def bash(pages: dict[str, Help]) -> Iterator[str]:
    for name, page in pages.items():
        options = [f"[{flag}]={quote('=' * option.is_joined + option.value)}"
                   for option in page.options() for flag in option.names]
        operands = " ".join(map(quote, operands_of(name, page)))
        yield (f"\t{name}) options+=({' '.join(options)}) operands=({operands}) "
               f"takes_command={int(page.takes_command())} ;;")


def zsh_value(value: str) -> str:
    return f":{value}:_reins_value {quote(value)}"


def zsh_options(option: Option) -> Iterator[str]:
    text = re.sub(r"([][\\])", r"\\\1", option.text)
    for flag in option.names:
        if option.is_joined:
            yield f"*{flag}=-[{text}]:{zsh_value(option.value)}"
        elif option.value:
            yield f"*{flag}{'=' if flag.startswith('--') else '+'}[{text}]{zsh_value(option.value)}"
        else:
            yield f"{flag}[{text}]"


def zsh(pages: dict[str, Help]) -> Iterator[str]:
    for name, page in pages.items():
        specs = [spec for option in page.options() for spec in zsh_options(option)]
        specs += ["*" * word.endswith("...") + zsh_value(word.removesuffix("..."))
                  for word in operands_of(name, page)]
        yield (f"\t{name}) specs+=({' '.join(map(quote, specs))}) "
               f"takes_command={int(page.takes_command())} ;;")
