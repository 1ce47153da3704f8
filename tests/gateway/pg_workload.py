#!/usr/bin/python3
"""Ordinary work with psycopg, on the server of the PG* variables: pg_workload.py [ROWS]

It prints every result, to be compared with those of a direct connection. It leaves nothing behind,
and does nothing that postgres-safe denies.
"""

import hashlib
import sys
import threading

import psycopg

ROWS = int(sys.argv[1]) if sys.argv[1:] else 200


def show(title: str, result: object) -> None:
    text = repr(result).encode()
    print(title, ascii(result) if len(text) < 200 else hashlib.sha256(text).hexdigest())


def ask(sql: str, *values: object) -> object:
    return connection.execute(sql.encode(), values or None).fetchall()


def parameters() -> None:
    for key in range(8):  # the sixth is prepared
        show("customer", ask("SELECT name FROM customers WHERE id = %s", key))
    show("value", ask("SELECT %b::bytea", bytes(range(256)) * 8 * ROWS))
    show("text", ask(f"SELECT '{'é' * 400 * ROWS}'"))
    show("empty", connection.execute("").statusmessage)


def transactions() -> None:
    with connection.transaction():
        connection.execute("INSERT INTO notes VALUES (%s, %s)", (-1, "kept"))
        try:
            with connection.transaction():
                connection.execute("INSERT INTO notes VALUES (-2, 'lost'), (-1, 'again')")
        except psycopg.errors.UniqueViolation as error:
            show("error", error.diag.message_detail)
    show("transaction", ask("SELECT * FROM notes"))


def pipeline() -> None:
    with connection.pipeline() as line:
        connection.cursor().executemany("INSERT INTO notes VALUES (%s, 'é' || %s)",
                                        [(key, str(key)) for key in range(ROWS)])
        cursors = [connection.execute(f"SELECT text, 'ü\\', {key} FROM notes WHERE id = %s", [key])
                   for key in range(5)]
        line.sync()
    show("pipeline", [cursor.fetchall() for cursor in cursors])
    try:
        with connection.pipeline():
            connection.execute("UPDATE notes SET text = 'lost' WHERE id = 0")
            connection.execute("SELECT 1 / id FROM notes")
    except psycopg.errors.DivisionByZero:
        show("rolled back", ask("SELECT text FROM notes WHERE id = 0"))


def copy() -> None:
    with connection.cursor().copy("COPY notes FROM STDIN") as rows:
        for key in range(ROWS, 10 * ROWS):
            rows.write_row((key, f"\t{key}" * 20))
    try:
        with connection.cursor().copy("COPY notes FROM STDIN") as rows:
            rows.write("no number\tat all\n")
    except psycopg.errors.InvalidTextRepresentation as error:
        show("bad copy", error.diag.context)
    with connection.cursor().copy("COPY (SELECT * FROM notes ORDER BY id) TO STDOUT") as rows:
        show("copy", b"".join(rows))


def cursors() -> None:
    with connection.transaction(), connection.cursor("größe", scrollable=True) as cursor:
        cursor.execute("SELECT id FROM notes WHERE id > %s ORDER BY id", [0])
        cursor.scroll(2)
        show("cursor", (cursor.fetchmany(3), cursor.fetchall()))
    with connection.cursor("lasting", withhold=True) as cursor:
        cursor.execute("SELECT name FROM customers ORDER BY id")
        show("held cursor", (cursor.fetchone(), cursor.fetchall()))


def messages() -> None:
    connection.add_notice_handler(lambda notice: show("notice", notice.message_primary))
    connection.add_notify_handler(lambda notify: show("notification", notify.payload))
    connection.execute("COMMIT")
    connection.execute("LISTEN news; NOTIFY news, 'extra'")


def cancel() -> None:
    done = threading.Event()

    def insist() -> None:
        while not done.wait(0.05):
            connection.cancel()

    threading.Thread(target=insist).start()
    try:
        connection.execute("SELECT pg_sleep(600)")
    except psycopg.errors.QueryCanceled as error:
        show("cancelled", error.sqlstate)
    finally:
        done.set()


connection = psycopg.connect(autocommit=True, client_encoding="UTF8")
connection.execute("CREATE TEMPORARY TABLE notes (id int PRIMARY KEY, text text)")
for work in parameters, transactions, pipeline, copy, cursors, messages, cancel:
    work()
