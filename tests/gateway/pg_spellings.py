#!/usr/bin/python3
"""Sends each line of pg_spellings.sql to the server of the PG* variables, which reins must refuse.

It does so as one Query, and as a pipeline with the statements that "; " divides. All use one
connection, on which the table `orders` must then be as it was. It prints the number of refusals.
"""

import pathlib
import sys

import psycopg

ORDERS = "SELECT * FROM orders ORDER BY id"


def as_query(sql: str) -> None:
    connection.execute(sql.encode())


def as_pipeline(sql: str) -> None:
    with connection.pipeline():
        for statement in sql.split("; "):
            connection.execute(statement.encode())


connection = psycopg.connect(autocommit=True, prepare_threshold=None, client_encoding="UTF8")
orders = connection.execute(ORDERS).fetchall()
refusals = 0
for line in pathlib.Path(__file__).with_suffix(".sql").read_text("utf-8").splitlines():
    for send in as_query, as_pipeline:
        try:
            send(line)
            sys.exit(f"not refused, {send.__name__}: {line}")
        except psycopg.errors.InsufficientPrivilege as error:
            assert str(error).startswith("reins denied this statement, by the rule"), (line, error)
            refusals += 1
        connection.rollback()
        if "PREPARE" in line:
            connection.execute("DEALLOCATE ALL")
    assert connection.execute(ORDERS).fetchall() == orders, line
print(refusals)
