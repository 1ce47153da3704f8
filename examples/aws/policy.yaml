# May look at an AWS account and start two small instances an hour, with a key that it never holds.
# See docs/gateway.md#aws.
version: 1
credentials:
  - type: aws
    from: {profile: dev}
rules:
  - name: small-instances
    allow: request
    aws: ec2:RunInstances
    params: {InstanceType: "t3.{nano,micro,small}", MaxCount: "1"}
    limit: 2/hour
  - name: no-big-bills
    deny: request
    aws: ec2:RunInstances
    because: You may start two t3.small an hour, one at a time. Ask the user for more.
  - include: [default, aws-readonly]
