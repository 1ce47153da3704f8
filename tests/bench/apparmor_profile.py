"""Prints an AppArmor profile that denies what a pack denies: apparmor_profile.py PACK.yaml

It has every rule on a path or a Unix socket. AppArmor has no way to say the rest: an `except`,
a `type`, a program's arguments or a host.
"""
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml  # type: ignore

HOME = "/scratch/home"
ACCESS = {"read": "r", "write": "wl", "connect": "w"}
GRANTS = ["capability", "network", "unix", "signal", "ptrace", "/{,**} rwlkmix"]


def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def rules_of(pack: Path) -> Iterator[dict[str, Any]]:
    for rule in yaml.safe_load(pack.read_text())["rules"]:
        for name in listed(rule.get("include", [])):
            yield from rules_of(pack.with_stem(name))
        if "deny" in rule:
            yield rule


def glob_of(pattern: str) -> str:
    pattern = pattern.replace("<git-hooks>", "~/project/.git/hooks").replace("~", HOME)
    if pattern.startswith("{"):  # each choice starts with a slash, which must come first
        choices, rest = pattern[2:].split("}", 1)
        pattern = "/{" + choices.replace(",/", ",") + "}" + rest
    elif not pattern.startswith("/"):
        pattern = "/{,**/}" + pattern
    return pattern if pattern.endswith("**") else pattern + "{,/,/**}"


def main() -> None:
    print("abi <abi/3.0>,\nprofile agent flags=(attach_disconnected) {")
    for grant in GRANTS:
        print(f"  {grant},")
    for rule in rules_of(Path(sys.argv[1])):
        for pattern in listed(rule.get("path", rule.get("socket", []))):
            if not pattern.startswith("@"):
                print(f'  deny "{glob_of(pattern)}" {ACCESS[rule["deny"]]},')
    print("}")


if __name__ == "__main__":
    main()
