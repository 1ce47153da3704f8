# Refuses AWS calls that destroy, cost much or grant access.
# It catches accidents: a role with few permissions remains the first defence.
version: 1
rules:
  - include: aws-credentials

  - name: aws-costly-instances
    deny: request
    aws: ec2:{RunInstances,ModifyInstanceAttribute}
    params:
      # Accelerators, huge memory, whole machines, and 12xlarge and up.
      InstanceType: &costly ["{dl,f,g,hpc,inf,mac,p,trn,u,vt,x}*", "*.metal*", "*.[1-9][0-9]*"]
    because: &cost This instance type is very expensive. Use a small one, or ask the user.

  - name: aws-costly-resize
    deny: request
    aws: ec2:ModifyInstanceAttribute
    params: {Attribute: instanceType, Value: *costly}
    because: *cost

  - name: aws-many-instances
    deny: request
    aws: ec2:RunInstances
    params: {MaxCount: "{[5-9],??*}"}
    because: More than four instances at once cost a lot. Start fewer, or ask the user.

  - name: aws-launch-templates
    deny: request
    aws: ec2:RunInstances
    params: {LaunchTemplate: "*"}
    because: A template hides the instance's type. Give the image and the type in the call.

  - name: aws-fleets
    deny: request
    aws:
      - "*:Purchase*"
      - autoscaling:{{Create,Update}AutoScalingGroup,LaunchInstances,SetDesiredCapacity}
      - autoscaling:{,Batch}PutScheduledUpdateGroupAction
      - ec2:{{Create,Modify}{Fleet,CapacityReservation*},RequestSpot*,ModifySpotFleetRequest}
      - ec2:{AllocateHosts,RunScheduledInstances}
      - elasticmapreduce:{RunJobFlow,{Add,Modify}Instance{Fleet,Groups}}
      - sagemaker:Create{Cluster,Endpoint,NotebookInstance,TrainingPlan,*Job,*JobV2}
      - shield:CreateSubscription
    because: >-
      This can start many machines, or commit the account to a bill. Show the user the command, and
      let them run it.

  - name: aws-deletion
    deny: request
    aws:
      - "*:{,Admin,Batch,DetachAnd,StartBatch,StartRemote}Delete*"
      - "*:{Deregister,Purge,Terminate}*"
      - ec2:ReleaseAddress
      - kms:{DisableKey,ScheduleKeyDeletion}
    except:
      - "*:DeleteTags"
      - dynamodb:DeleteItem
      - s3:{DeleteObject,DeleteObjectTagging}
      - sqs:DeleteMessage{,Batch}
    because: What this removes may not come back. Tell the user what can go.

  - name: aws-object-history
    deny: request
    aws: s3:{DeleteObjectVersion,BypassGovernanceRetention,PutLifecycleConfiguration,PutBucketVersioning}
    because: >-
      This can remove many objects, or their old versions, for good. Delete single objects by name,
      or ask the user.

  - name: aws-permissions
    deny: request
    aws: ["{iam,identitystore,organizations,sso}:*", "kms:{CreateGrant,PutKeyPolicy}"]
    except: ["*:{Describe,Get,List,Simulate}*", "iam:Generate*"]
    because: This changes who may do what in the account. Tell the user which permission you need.

  - name: aws-sharing
    deny: request
    aws:
      - "*:{AddPermission,PutResourcePolicy,SetRepositoryPolicy}"
      - ec2:{Modify{Image,Snapshot}Attribute,Disable*BlockPublicAccess}
      - rds:ModifyDB{,Cluster}SnapshotAttribute
      - redshift:AuthorizeSnapshotAccess
      - s3:Put{BucketAcl,BucketPolicy,BucketPublicAccessBlock,ObjectAcl,ReplicationConfiguration}
    because: This can open data to other accounts, or to everyone. Keep it private, or ask the user.

  - name: aws-audit-trail
    deny: request
    aws:
      - cloudtrail:{Put*Selectors,Stop*,Update*}
      - config:StopConfigurationRecorder
    because: The account's record of what happens must stay whole. Ask the user.

  - name: aws-deputies
    deny: request
    aws:
      - cloudformation:{{Create,Update}{Stack,StackInstances,StackSet,Resource},ExecuteChangeSet}
      - "ec2-instance-connect:*"
      - ecs:ExecuteCommand
      - ssm:{{Create,Update}Association*,SendCommand,Start{AutomationExecution,Session}}
    because: >-
      This has AWS act for you, where no rule can see what is done. Make the calls yourself, or show
      the user the command.
