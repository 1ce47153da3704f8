#!/usr/bin/python3
"""Holds the JSON Schema of policies against `reins check`: schema.py valid FILE... | words | cases
"""
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import jsonschema  # type: ignore
import yaml  # type: ignore

SCHEMA = json.loads((Path(os.environ["TOP"]) / "packaging/policy.schema.json").read_text())
DEFINED = SCHEMA["definitions"]
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
HTTP = "env: KEY, from: {env: KEY}, host: api.test"
TARGETS = {"path": "./a", "type": "dir", "program": "git", "args": "push", "host": "10.0.0.1",
           "port": "80", "list": "./hosts", "socket": "/run/s", "method": "GET", "url": "/a",
           "aws": "'ec2:*'", "params": "{to: a}", "statement": "drop", "table": "orders"}


def top(text: str) -> str:
    return f"{{version: 1, {text}}}"


def rule(text: str) -> str:
    """Beside it, a host is taken for each kind of gateway rule, and a limit's excess is caught."""
    return top(f"rules: [{{{text}}}, {{deny: read}}, {{deny: request, host: api.test}}, "
               "{deny: query, host: db.test}]")


def credential(text: str) -> str:
    return top(f"credentials: [{{{text}}}]")


GOOD = [
    "version: '1'", top("rules: , credentials: "), top("mode: audit, ask_timeout: 90 s"),
    top("approver: {command: [cat, 1], timeout: 1m}"), top(f"credentials: {{{HTTP}}}"),
    rule("include: [default, secrets]"), rule("deny: exec, args: [-9, 1, true], name: 7"),
    rule("deny: connect, port: [0, '80', 8000-8999]"), rule("allow: read, limit: 5 per hour"),
    rule("label: a.b, after: read, carry: 'Yes', unless: [c, 2]"),
    rule("deny: query, statement: [DROP, Alter]"), rule("deny: [connect, request], host: a.test"),
    rule("deny: request, method: post, params: {a: '', b: [1.5, false]}"),
    credential("type: aws, from: {profile: work}"),
    credential("type: postgres, from: {file: ./hosts}, host: db.test, sslmode: require"),
]
BAD = [
    "rules: []", "version: 2", top("mode: off"), top("rule: []"), top("rules: {deny: read}"),
    top("ask_timeout: 5"), top("approver: {timeout: 1m}"), top("approver: {command: []}"),
    rule("path: ./a"), rule("allow: read, deny: write"), rule("deny: open"), rule("deny: []"),
    rule("deny: read, paths: ./a"), rule("deny: read, path: ''"), rule("deny: read, path: [[a]]"),
    rule("deny: read, path: "), rule("deny: read, type: link"), rule("deny: read, name: [a]"),
    rule("deny: [read, exec], path: ./a"), rule("include: default, name: a"),
    rule("deny: connect, port: 65536"), rule("deny: connect, port: https"),
    rule("deny: connect, host: a.test, list: ./hosts"), rule("deny: connect, socket: /s, port: 1"),
    rule("deny: read, limit: 5/hour"), rule("allow: read, limit: 5"),
    rule("allow: read, limit: 0/hour"), rule("after: read"), rule("deny: read, label: a"),
    rule("deny: read, carry: true"), rule("label: a, after: read, carry: maybe"),
    rule("deny: read, when: '!a'"), rule("deny: query, statement: destroy"),
    rule("deny: request, method: 'GET, PUT'"), rule("deny: request, params: {}"),
    rule("deny: request, params: {a: {b: c}}"), credential("env: KEY, from: {env: KEY}"),
    credential("from: {env: KEY}, host: api.test"), credential(f"{HTTP}, sslmode: require"),
    credential("env: KEY, from: hunter2, host: api.test"), credential(f"{HTTP}, type: aws"),
    credential("env: KEY, from: {env: A, file: ./hosts}, host: api.test"),
    credential("env: $KEY, from: {env: KEY}, host: api.test"),
    credential("env: KEY, from: {profile: work}, host: api.test"),
]


def reins(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["reins", *arguments], capture_output=True, text=True)


def check(policy: str) -> subprocess.CompletedProcess[str]:
    Path("policy.yaml").write_text(policy)
    return reins("check", "./policy.yaml")


def faults(policy: str) -> list[str]:
    return [error.message for error in VALIDATOR.iter_errors(yaml.safe_load(policy))]


def valid(*files: str) -> Iterator[str]:
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for file in files:
        yield from (f"{file}: {fault}" for fault in faults(Path(file).read_text()))


def words() -> Iterator[str]:
    """For a word that is like no other, reins lists all that it knows."""
    keys, secret = DEFINED["rule"]["properties"], DEFINED["credential"]["properties"]
    odd = "0" * 20
    for policy, ours in [
        (top(f"{odd}: 1"), SCHEMA["properties"]),
        (top(f"mode: {odd}"), SCHEMA["properties"]["mode"]["enum"]),
        (top(f"approver: {{{odd}: 1}}"), SCHEMA["properties"]["approver"]["properties"]),
        (rule(f"{odd}: 1"), keys),
        (rule(f"deny: {odd}"), DEFINED["operation"]["enum"]),
        (rule(f"deny: read, type: {odd}"), keys["type"]["enum"]),
        (rule(f"deny: query, statement: {odd}"), DEFINED["statement"]["anyOf"][0]["enum"]),
        (rule(f"include: {odd}"), DEFINED["include"]["anyOf"][0]["enum"]),
        (credential(f"{odd}: 1"), secret),
        (credential(f"type: {odd}"), secret["type"]["enum"]),
        (credential(f"env: KEY, from: {{{odd}: 1}}"), secret["from"]["properties"]),
        (credential(f"type: postgres, {HTTP}, sslmode: {odd}"), secret["sslmode"]["enum"]),
    ]:
        known = check(policy).stderr.strip().partition("expected one of: ")[2].split(", ")
        if set(known) != set(ours):
            yield f"{policy}: reins and the schema differ in {set(known) ^ set(ours)}"


def cases() -> Iterator[str]:
    Path("hosts").write_text("ads.test\n")
    fits = [rule(f"deny: {operation}, {key}: {value}")
            for operation in DEFINED["operation"]["enum"] for key, value in TARGETS.items()]
    for policy in GOOD + BAD + fits:
        checked, found = check(policy), faults(policy)
        is_good = checked.returncode == 0 if policy in fits else policy in GOOD
        if checked.returncode != (0 if is_good else 2) or is_good == bool(found):
            yield f"{policy}\n  reins: {checked.stderr.strip()}\n  the schema: {found}"


if __name__ == "__main__":
    job, *files = sys.argv[1:]
    sys.exit("\n".join(valid(*files) if job == "valid" else {"words": words, "cases": cases}[job]())
             or 0)
