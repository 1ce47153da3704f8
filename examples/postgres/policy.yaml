# May work in a database, with a password that it never holds, but cannot lose a whole table.
# See docs/policy.md#queries.
version: 1
credentials:
  - type: postgres
    env: PGPASSWORD
    from: {file: ~/.secrets/db}
    host: db.internal
rules:
  - include: [default, postgres-safe]
  - name: schema-changes
    ask: query
    statement: alter
    because: A person reviews each change to the schema.
