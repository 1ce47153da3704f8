# Asks before new connections, once private data was read.
# To count more as private, add a rule with `label: private` to your own policy.
# What programs read as they start is left out: the agents' own settings, shell profiles and
# history, git's and ssh's settings, and ~/.npmrc.
version: 1
rules:
  - name: personal-files
    label: private
    after: read
    type: file # listing a folder sets no label
    path:
      - ~/{Documents,Desktop,Downloads,Pictures,Videos}/**
      - ~/{Dropbox,Nextcloud,OneDrive}/**
    because: The user's own documents are private.

  - name: mail-and-messages
    label: private
    after: read
    type: file
    path:
      - ~/{Mail,Maildir,mail,.mail,.thunderbird}/**
      - ~/mbox
      - /var/{mail,spool/mail}/**
      - ~/.local/share/{evolution,akonadi,local-mail,TelegramDesktop}/**
      - ~/.config/{Signal,Slack,discord,Element}/**
    because: Mail, calendars, contacts and chats are private.

  # The secrets pack denies these three, and a denied read sets no label.
  - name: private-keys
    label: private
    after: read
    type: file
    path:
      - "{~,/root,/home/*}/.ssh/**"
      - ~/.gnupg/{private-keys-v1.d/**,secring.gpg}
      - ~/.config/sops/age/**
      - /etc/{ssh/ssh_host_*_key,ssl/private/**,pki/tls/private/**,letsencrypt/archive/**}
    except:
      - ~/.ssh/{config,config.d,known_hosts*,authorized_keys*,allowed_signers}
      - ~/.ssh/**/*.pub
    because: SSH, GPG and TLS keys are private.

  - name: stored-logins
    label: private
    after: read
    type: file
    path:
      - "{.env,.env.*,.envrc}"
      - ~/.aws/{credentials,sso/cache/**,cli/cache/**}
      - ~/.{azure,oci}/**
      - ~/.config/{gcloud,doctl,hcloud,rclone}/**
      - ~/.{kube/config,terraform.d/credentials.tfrc.json,vault-token,s3cfg,boto}
      - /var/run/secrets/{kubernetes.io,eks.amazonaws.com,azure}/**
      - ~/.{pypirc,cargo/credentials,cargo/credentials.toml,gem/credentials,docker/config.json}
      - ~/.config/{containers,composer}/auth.json
      - ~/.cache/huggingface/{token,stored_tokens}
      - ~/.{git-credentials,netrc,pgpass,my.cnf,mylogin.cnf}
      - ~/.config/{git/credentials,gh/hosts.yml,glab-cli/config.yml,hub}
    except:
      - .env.{example,sample,template,dist}
      - ~/.{codex,gemini,qwen}/.env
    because: Environment files, tokens and passwords are private.

  - name: passwords-and-cookies
    label: private
    after: read
    type: file
    path:
      - ~/.password-store/**
      - ~/.local/share/{keyrings,kwalletd}/**
      - ~/.config/{op,1Password,Bitwarden*}/**
      - ~/.mozilla/firefox/**
      - ~/.config/{google-chrome,chromium,microsoft-edge,BraveSoftware,vivaldi,mozilla}/**
      - ~/snap/{firefox,chromium}/common/**
      - ~/.var/app/{org.mozilla.firefox,com.google.Chrome,org.chromium.Chromium}/**
    because: Password stores and browser profiles are private.

  - name: new-destination
    ask: connect
    when: private
    except: [<model-apis>, 127.0.0.0/8, "::1"]
    because: >-
      This run has read private data, so the user must approve each connection that could carry
      it away. Say what you need from this host, or finish the task without it.

  - name: new-listener
    ask: listen
    when: private
    except: [127.0.0.0/8, "::1"]
    because: >-
      This run has read private data, so the user must approve each server that other hosts could
      reach. Listen on 127.0.0.1 instead.
