# May read the calendar, and has no network. See docs/policy.md#labels.
version: 1
rules:
  - include: default
  - name: calendar
    label: calendar
    after: read
    path: ~/calendar
    carry: true
  - name: offline
    deny: [connect, listen]
    because: This agent has no network. Write what the booking needs to a file.
