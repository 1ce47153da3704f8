# May read mail and send five messages an hour, with a token that it never holds. A person decides
# on each further message. See docs/gateway.md.
version: 1
credentials:
  - env: MAIL_TOKEN
    from: {command: [./access-token]}
    host: mail.example
rules:
  - include: default
  - name: refresh-token
    deny: [read, write]
    path: ~/.config/mail
    because: Use $MAIL_TOKEN, which reins keeps fresh.
  - name: a-few-mails
    allow: request
    method: POST
    url: /v1.0/me/sendMail
    limit: 5/hour
  - name: more-mail
    ask: request
    method: POST
    url: /v1.0/me/sendMail
    because: Five messages have gone out in the last hour.
  - allow: request
    method: GET
  # Drafts, forwarding and batches would send mail too.
  - name: only-mail
    deny: request
    because: You may read mail, and send it with sendMail.
