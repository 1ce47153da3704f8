# Refuses every AWS call that is not known to only read.
version: 1
rules:
  - include: aws-credentials

  - name: aws-readonly
    deny: request
    aws: "*"
    except:
      - "*:{,Batch}{Describe,Get,List}*"
      - "*:{Lookup,Search}*"
      - cloudformation:{EstimateTemplateCost,ValidateTemplate}
      - config:Select*ResourceConfig
      - dynamodb:{Query,Scan,TransactGetItems}
      - ecr:BatchCheckLayerAvailability
      - iam:Simulate*Policy
      - logs:{FilterLogEvents,StartLiveTail,StartQuery,StopQuery}
      - sts:DecodeAuthorizationMessage
    because: &readonly >-
      This run may only read from AWS. Show the user the command, and let them run it.

  - name: aws-reads-that-write
    deny: request
    aws:
      - cognito-identity:GetId
      - cognito-idp:GetUserAttributeVerificationCode
      - frauddetector:GetEventPrediction
      - states:GetActivityTask
    because: *readonly
