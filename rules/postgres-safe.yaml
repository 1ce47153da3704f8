# Stops the SQL that loses a whole table at once.
# It covers every host that a `postgres` credential or another `query` rule names.
version: 1
rules:
  - name: postgres-safe/drop
    deny: query
    statement: [drop, truncate]
    because: >-
      DROP and TRUNCATE destroy data for good. Put the statement in a file, and ask the user to
      review and run it.

  - name: postgres-safe/unbounded
    deny: query
    statement: unbounded
    because: >-
      Without WHERE, this changes every row. Name the rows that you mean, or ask the user to run
      it if you do mean all.

  - name: postgres-safe/grant
    deny: query
    statement: grant
    because: >-
      Roles and privileges are the user's to change. Tell the user which you need, and why.

  - name: postgres-safe/procedural
    deny: query
    statement: procedural
    because: >-
      Code that runs in the server could do anything unseen. Send plain statements one by one, or
      ask the user to run it.
