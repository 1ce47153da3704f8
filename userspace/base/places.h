/* Where reins keeps its files. */
#pragma once

#define REINS_VERSION "0.1.0"

#define SETTINGS_FILE "/etc/reins/reinsd.yaml"
#define HOST_POLICY_FILE "/etc/reins/policy.yaml"
#define DEFAULT_STATE_DIR "/var/lib/reins"
#define RUNTIME_DIR "/run/reins"
/* Whoever holds it is the daemon. */
#define DAEMON_LOCK RUNTIME_DIR "/lock"
#define CONTROL_SOCKET RUNTIME_DIR "/control"
/* For processes inside a run. It has a folder to itself, for containers to mount. */
#define INSIDE_DIR RUNTIME_DIR "/inside"
#define INSIDE_SOCKET INSIDE_DIR "/socket"
/* A folder for each run with a gateway, with the certificates that its processes should trust. */
#define TRUST_DIR INSIDE_DIR "/trust"
/* The secrets of those runs. */
#define VAULT_DIR RUNTIME_DIR "/vaults"
/* A link to the state folder of the latest daemon, for those who read its journal. */
#define STATE_LINK RUNTIME_DIR "/state"
/* What the guard covers of the latest daemon's exporters, for root's `reins why`. */
#define EXPORT_PATHS_FILE RUNTIME_DIR "/export-paths"
/* What a daemon prints, if `reins run` started it. */
#define DAEMON_LOG RUNTIME_DIR "/reinsd.log"
