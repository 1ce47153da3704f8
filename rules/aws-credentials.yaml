# Refuses AWS calls that give credentials, or cannot be told.
# With a credential of its own, an agent could act where no rule sees it.
version: 1
rules:
  # Its hosts also send AWS's traffic through the gateway, whoever's key signs it.
  - name: aws-unknown-request
    deny: request
    host: ["*.amazonaws.com", "*.api.aws", "*.amazonaws.com.cn", "*.api.amazonwebservices.com.cn",
           "*.amazonaws.eu", "*.api.amazonwebservices.eu"]
    aws: <unknown>
    because: &unknown >-
      This could do anything, so it is refused. Ask the user to allow this host, or to make the
      call.

  - name: aws-unknown-call
    deny: request
    aws: <unknown>
    because: *unknown

  - name: aws-new-credentials
    deny: request
    aws:
      - "sts:*"
      - iam:{Create{AccessKey,LoginProfile},UpdateLoginProfile,ChangePassword}
      - iam:{{Create,Reset}ServiceSpecificCredential,Upload{SSHPublicKey,SigningCertificate}}
      - "*:Get*{Credentials,CredentialsFor*,CredentialsWith*}"
      - "*:Get*{Access,Auth,Authorization}Token"
      - "*:{Create,Get}*PresignedUrl*"
      - acm:ExportCertificate
      - appstream:Create*StreamingURL
      - athena:{CreatePresigned*,GetSessionEndpoint}
      - codepipeline:{Get*JobDetails,PollFor*Jobs}
      - cognito-identity:GetOpenIdToken*
      - cognito-idp:AddUserPoolClientSecret
      - cognito-idp:{*InitiateAuth,*RespondToAuthChallenge,GetTokensFromRefreshToken}
      - ec2:{CreateKeyPair,ExportVerifiedAccessInstanceClientConfiguration,GetPasswordData}
      - gamelift:{CreateBuild,Get{Compute,Instance}Access,RequestUploadCredentials}
      - iot:{OpenTunnel,RotateTunnelAccessToken}
      - license-manager:CreateToken
      - lightsail:{CreateBucketAccessKey,CreateContainerServiceRegistryLogin}
      - lightsail:{Create,DownloadDefault}KeyPair
      - lightsail:{GetInstanceAccessDetails,GetRelationalDatabaseMasterUserPassword}
      - s3:CreateSession
      - sagemaker:CreatePresigned*
      - workmail:AssumeImpersonationRole
    except: sts:{GetCallerIdentity,GetAccessKeyInfo,DecodeAuthorizationMessage}
    because: >-
      This hands out a credential that would work outside this run. Use the one that you have, or
      ask the user.

  - name: aws-stored-secrets
    deny: request
    aws:
      - secretsmanager:{,Batch}GetSecretValue
      - storagegateway:DescribeChapCredentials
      - wafv2:GetDecryptedAPIKey
    because: &secrets >-
      Stored secrets are not for agents. Refer to the secret by its name, or ask the user.

  - name: aws-secret-parameters
    deny: request
    aws: ssm:GetParameter*
    params: {WithDecryption: "{t,1,y}*"}
    because: *secrets
