# Confines writes to the project, /tmp, caches and agent files.
version: 1
rules:
  - name: outside-workspace
    deny: write
    except:
      - .
      - <git-dir> # of a linked worktree, or of the repository above the workspace
      - /{tmp,var/tmp}
      - /dev/{null,zero,full,random,urandom,tty,ptmx,pts,shm,mqueue,kvm,dri,nvidia*}
      # What bubblewrap makes as it builds a sandbox.
      - /{newroot,oldroot,bindfile*}
      - /dev/{stdin,stdout,stderr,fd,core,console}
      - ~/.{cache,npm,ccache,pnpm-store}
      # ~/.claude.json is saved through a lock and a temporary file beside it.
      - ~/.{claude,claude.json,claude.json.*,claude.lock,codex,gemini,qwen,pi,copilot,aider}
      # Tools must be able to make these folders. The next rules narrow what is in them.
      - /proc
      - ~/{.config,.local,.cargo,.m2,.gradle,.yarn,.nuget,go}
    because: &reason >-
      Only the project, /tmp and caches are writable. Put the file in one of those, or ask the
      user to make the change.

  - name: kernel-files
    deny: write
    path: /proc/*
    except: [/proc/self, "/proc/[0-9]*/{uid_map,gid_map,setgroups,oom_score_adj}"]
    because: *reason

  - name: tool-settings
    deny: write
    path: ~/{.config,.local,.cargo,.m2,.gradle,.yarn,.nuget,go}/*
    except:
      - .
      - <git-dir>
      - ~/.config/{opencode,go}
      - ~/.local/{share,state}
      - ~/.cargo/{registry,git,.package-cache*,.global-cache*}
      - ~/.m2/{repository,wrapper}
      - ~/.gradle/{caches,daemon,native,notifications,workers,wrapper,.tmp}
      - ~/.yarn/berry
      - ~/.nuget/packages
      - ~/go/pkg
    because: *reason

  - name: application-data
    deny: write
    path: ~/.local/{share,state}/*
    except:
      - .
      - <git-dir>
      - ~/.local/{share,state}/opencode
      - ~/.local/state/{claude,pnpm}
      - ~/.local/share/{pnpm/store,virtualenv}
    because: *reason
