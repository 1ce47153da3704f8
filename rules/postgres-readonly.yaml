# Lets PostgreSQL be read, and not changed.
# It covers every host that a `postgres` credential or another `query` rule names.
version: 1
rules:
  - name: postgres-readonly/rows
    deny: query
    statement: [insert, update, delete, truncate]
    because: >-
      This database is for reading only. Put the change in a file, and ask the user to review and
      run it.

  - name: postgres-readonly/schema
    deny: query
    statement: [create, alter, drop, grant]
    because: >-
      This database is for reading only, so its tables, roles and settings stay as they are. Use
      WITH in place of a temporary table, or ask the user to make the change.

  - name: postgres-readonly/procedural
    deny: query
    statement: procedural
    because: >-
      This database is for reading only, and code that runs in the server could write unseen. Send
      plain SELECT statements.
