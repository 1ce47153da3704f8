/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the kernel programs and the daemon exchange, beside the tables. */
#pragma once

#include "context.h"
#include "match.h"

/*
 * An upgrade notices changes of layout by itself. This rises when pinned state or a record changes
 * its meaning in a way that no type shows, and so bars an upgrade under live runs.
 */
#define ABI_REVISION 1

/* The numbers of reins.v1.Op. */
enum op {
	OP_READ = 1,
	OP_WRITE,
	OP_CREATE,
	OP_MKDIR,
	OP_DELETE,
	OP_TRUNCATE,
	OP_SETATTR,
	OP_RENAME,
	OP_LINK,
	OP_SYMLINK,
	OP_FORK,
	OP_EXEC,
	OP_EXIT,
	OP_CONNECT,
	OP_LISTEN,
	OP_ACCEPT,
	OP_CLOSE,
	OP_GUARD,
	OP_DNS = 23,
	/* The gateway makes these records. */
	OP_REQUEST = 28,
	OP_QUERY = 29,
};

/* The numbers of reins.v1.Protocol. */
enum protocol {
	PROTOCOL_TCP = 1,
	PROTOCOL_UDP,
	PROTOCOL_ICMP,
	PROTOCOL_OTHER,
};

/* Why an action was refused, if not by a rule of the policy. */
enum refusal {
	REFUSAL_NONE,
	REFUSAL_UNJUDGEABLE,
	REFUSAL_DIRECTORY_MOVE,
	REFUSAL_HELLO,
	/* The guard's. */
	REFUSAL_MOUNT,
	REFUSAL_HOST_MOUNTS,
	REFUSAL_RAW_SOCKET,
	REFUSAL_RESOLVER,
	REFUSAL_CGROUP,
	REFUSAL_CAPTURE,
	REFUSAL_ESCAPE,
	REFUSAL_SIGNAL,
	REFUSAL_TRACE,
	REFUSAL_BPF,
	REFUSAL_MODULE,
	REFUSAL_KERNEL,
	REFUSAL_DISK,
	REFUSAL_TERMINAL,
	REFUSAL_HELPER,
	REFUSAL_BORROW,
	REFUSAL_CORE,
	/* Not the guard's. */
	REFUSAL_MARKS,
	REFUSAL_WRITERS,
	/* For a taken host. */
	REFUSAL_GATEWAY_DOWN,
	REFUSAL_NOT_TCP,
	REFUSAL_DIRECT,
	REFUSAL_PROXY,
	REFUSAL_COUNT,
};

/* Why a rule did not do what it says. Events add this to the reason. */
enum remark {
	REMARK_NONE,
	/* An `ask` denied. */
	REMARK_NO_DAEMON,
	REMARK_CANNOT_WAIT,
	REMARK_FLOOD,
	/* An `allow` names the acting program, which has not earned it. */
	REMARK_WITHHELD, /* for a packet, which does not know why */
	REMARK_UNSEEN,
	REMARK_ALIAS,
	REMARK_WRITABLE,
	REMARK_CHANGED,
	REMARK_TRACED,
	REMARK_ENVIRONMENT,
	REMARK_LIBRARY,
	REMARK_INTERPRETER,
	REMARK_SCRIPT_NAME,
	REMARK_START_FILE,
	REMARK_COUNT,
};

enum record_flag {
	RECORD_JUDGED = 1 << 0,
	RECORD_TRUNCATED = 1 << 1,
	RECORD_ANONYMOUS = 1 << 2,
	RECORD_UNIX = 1 << 3, /* its path is a socket's */
};

struct record_actor {
	u64 start; /* with the pid, this names the process */
	u64 parent_start;
	u64 program; /* a key of the `programs` map, or 0 if it has no image any more */
	u32 run;
	u32 pid;
	u32 parent_pid;
	u32 uid;
};

/* A ring record is this, then fields: each a field_header and its bytes, with no padding. */
struct record {
	u64 time; /* CLOCK_BOOTTIME */
	struct record_actor actor;
	u32 policy;	 /* whose rules `rule` counts */
	u16 remark_rule; /* the one that was withheld */
	u8 remark;
	u8 spare;
	u16 rule;
	u8 op;
	u8 flags;
	u8 verdict;
	u8 would;
	u8 refusal;
	u8 padding;
};
_Static_assert(sizeof(struct record) == 64, "record is ABI");

enum field {
	FIELD_PATH,
	FIELD_TO,
	FIELD_ARGV,
	FIELD_CWD,
	FIELD_CALLED_AS,
	FIELD_INTERPRETER,
	FIELD_STATUS,	  /* a u32, as wait() gives it */
	FIELD_ENDPOINT,	  /* a struct endpoint */
	FIELD_TRAFFIC,	  /* a struct traffic */
	FIELD_DETAIL,	  /* of a refusal */
	FIELD_FILE_START, /* of a program that is refused before its interpreter is opened */
	FIELD_HOST,
	FIELD_ADDRESSES,
	FIELD_NUMBER,	/* a u32: the process that a refusal is about */
	FIELD_SOCKET,	/* a struct socket_id, of a packet that was refused */
	FIELD_LABELS,	/* a u64, as in run_context */
	FIELD_GAIN,	/* a struct gain: the labels that the action set */
	FIELD_HOLD,	/* a struct hold, with the verdict ask */
	FIELD_QUESTION, /* a u64: ticket.question of the answer that decided the action */
	/* The gateway's. */
	FIELD_METHOD,
	FIELD_URL,
	FIELD_CREDENTIAL,
	FIELD_BODY,
	FIELD_REMARK, /* follows the rule's reason; with no rule, the gateway itself refused */
	FIELD_STATEMENT,
	FIELD_TABLES, /* each ends in a NUL */
	FIELD_SQL,
	FIELD_DATABASE,
	FIELD_AWS,
	FIELD_COUNT,
};

static inline bool op_is_gateways(u32 op)
{
	return op == OP_REQUEST || op == OP_QUERY;
}

struct field_header {
	u16 field;
	u16 size;
};

struct endpoint {
	struct address address;
	u16 port;
	u8 protocol;
	u8 padding;
};
_Static_assert(sizeof(struct endpoint) == 20, "endpoint is ABI");

struct traffic {
	u64 sent;
	u64 received;
};

/* What the daemon needs to abort a connection. */
struct socket_id {
	u64 cookie;
	struct address local, remote;
	u16 local_port, remote_port;
	u32 device;
	u16 family;
	bool is_tcp;
	u8 padding[5];
};
_Static_assert(sizeof(struct socket_id) == 56, "socket_id is ABI");

/* A process that was moved into or out of a run, and where it belongs. */
struct captive {
	u64 start;
	u64 cgroup;
	int run_slot; /* negative for none */
	u32 padding;
};

/* Lets a daemon name a program whose exec it did not see. */
struct program_name {
	char path[256];
};

struct run_slot {
	/* The policy's id << 32 | its slot in the `tables` map. One store swaps it. */
	u64 policy;
	u64 lost;
	u64 lost_reported; /* the daemon's */
	u64 backlog;	   /* bytes that it added to the ring while that was behind */
	u64 cgroup;
	u32 id;
	u32 level; /* of its cgroup */
};
_Static_assert(sizeof(struct run_slot) == 48, "run_slot is ABI");

/* Byte offsets in btrfs's structures. It may be loaded after the programs, too late for CO-RE. */
struct btrfs_layout {
	u32 vfs_inode; /* in btrfs_inode; 0 until an anchor needs it */
	u32 root;      /* likewise */
	u32 anon_dev;  /* in btrfs_root */
	u32 padding;
};

enum {
	CHARACTER_MAJORS = 512,
};

/* The one value of the `shared` map, which the daemon has in its memory. */
struct shared {
	u64 levels;  /* bit per depth in the cgroup tree at which there is a run */
	u64 wake_at; /* the reader is woken once, when the ring holds this many bytes */
	u64 build;   /* while an upgrade has two sets of programs attached, the one that records */
	u32 wait_on_overflow;
	u32 has_held;	    /* the `held` map may list processes */
	u64 has_captives;   /* likewise the `captives` map */
	u64 host_namespace; /* the address of the daemon's mount namespace */
	u64 evicted_names;  /* bindings of a name to an address that had to make room */
	struct btrfs_layout btrfs;
	bool is_disk_major[CHARACTER_MAJORS]; /* character devices that pass commands to a disk */
	struct run_slot runs[MAX_RUNS];
	/* The daemon's. On Linux 6.1, even a look into the `tables` map waits for all programs. */
	bool has_tables[MAX_TABLES];
};
_Static_assert(__builtin_offsetof(struct shared, build) == 16, "every build looks for it there");

/* Who may fill the ring how far. */
enum {
	RING_SIZE = 16 << 20,
	RING_BEHIND = RING_SIZE / 8,
	RING_ORDINARY = RING_SIZE / 8 * 7,
	BACKLOG_ORDINARY = RING_SIZE / 8 * 5,
	BACKLOG_URGENT = RING_SIZE / 16 * 11,
};

/* Asks the `identify` program about one of the caller's descriptors. */
struct file_identity {
	u32 fd;
	u32 mount_id;
	u64 dentry;
	u64 inode;
	u64 file; /* the same through every hard link */
	u32 is_directory;
	u32 padding;
};
