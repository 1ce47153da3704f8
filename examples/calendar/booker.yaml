# May reach the booking service, and cannot read the calendar. See docs/policy.md#labels.
version: 1
rules:
  - include: default
  - name: no-calendar
    deny: [read, write]
    path: ~/calendar
    because: Another agent reads the calendar. Use the file that it wrote for you.
  - name: awaits-release
    deny: connect
    when: calendar
    because: You hold data from the calendar. Ask the operator to look at it and release it.
  - allow: connect
    host: booking.example
  - name: booking-only
    deny: [connect, listen]
    because: Only the booking service can be reached.
