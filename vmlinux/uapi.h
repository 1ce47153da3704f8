/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The kernel's stable ABI, as far as the programs use it. It is the same on x86-64 and arm64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t __u8;
typedef uint16_t __u16, __be16;
typedef uint32_t __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef int16_t __s16;
typedef int32_t __s32;
typedef long long __s64;

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_ARRAY_OF_MAPS = 12,
	BPF_MAP_TYPE_SK_STORAGE = 24,
	BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_NO_PREALLOC = 1,
	BPF_F_CLONE = 1 << 9,
	BPF_F_MMAPABLE = 1 << 10,
	BPF_F_INNER_MAP = 1 << 12,
	BPF_LOCAL_STORAGE_GET_F_CREATE = 1,
	BPF_F_CURRENT_NETNS = -1,
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
	BPF_SOCK_OPS_TCP_CONNECT_CB = 3,
	BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB = 5,
	BPF_SOCK_OPS_STATE_CB = 10,
	BPF_SOCK_OPS_STATE_CB_FLAG = 4,
};

enum {
	EPERM = 1,
	EBADF = 9,
	EACCES = 13,
	EXDEV = 18,
	EPROTONOSUPPORT = 93,
	EISCONN = 106,
	SIGKILL = 9,
	SIGCONT = 18,
	SIGSTOP = 19,
	SIGTTOU = 22,
	SIGWINCH = 28,
};

enum {
	O_RDONLY = 0,
	O_WRONLY = 1,
	O_ACCMODE = 3,
	O_TRUNC = 01000,
	S_IFMT = 0170000,
	S_IFSOCK = 0140000,
	S_IFLNK = 0120000,
	S_IFREG = 0100000,
	S_IFBLK = 0060000,
	S_IFDIR = 0040000,
	S_IFCHR = 0020000,
	S_ISVTX = 01000,
	S_IWGRP = 020,
	S_IWOTH = 02,
	PROT_EXEC = 4,
	MAP_DENYWRITE = 0x800,
	TIOCSTI = 0x5412,
	TIOCLINUX = 0x541c,
	RENAME_EXCHANGE = 2,
	MS_REMOUNT = 0x20,
	MS_BIND = 0x1000,
	MS_MOVE = 0x2000,
	MS_PROPAGATION = 0x1e0000, /* unbindable, private, slave or shared */
	FS_IOC_SETFLAGS = 0x40086602,
	FS_IOC32_SETFLAGS = 0x40046602,
	FS_IOC_FSSETXATTR = 0x401c5820,
	PROC_SUPER_MAGIC = 0x9fa0,
	SYSFS_MAGIC = 0x62656572,
	FUSE_SUPER_MAGIC = 0x65735546,
	CGROUP_SUPER_MAGIC = 0x27e0eb,
	CGROUP2_SUPER_MAGIC = 0x63677270,
};

#define BTRFS_SUPER_MAGIC 0x9123683eU

enum {
	CAP_CHOWN = 0,
	CAP_DAC_OVERRIDE = 1,
	CAP_FOWNER = 3,
	CAP_SETUID = 7,
	CAP_SYS_ADMIN = 21,
};

enum {
	AF_UNSPEC = 0,
	AF_UNIX = 1,
	AF_INET = 2,
	AF_INET6 = 10,
	AF_NETLINK = 16,
	AF_ALG = 38,
	SOCK_STREAM = 1,
	SOCK_DGRAM = 2,
	SOCK_RAW = 3,
	IPPROTO_ICMP = 1,
	IPPROTO_TCP = 6,
	IPPROTO_UDP = 17,
	IPPROTO_ICMPV6 = 58,
	IPPROTO_UDPLITE = 136,
	IPPROTO_MPTCP = 262,
	SOL_IP = 0,
	SOL_IPV6 = 41,
	IP_OPTIONS = 4,
	IP_RETOPTS = 7,
	IPV6_2292RTHDR = 5,
	IPV6_2292PKTOPTIONS = 6,
	IPV6_RTHDR = 57,
	MSG_FASTOPEN = 0x20000000,

	TCP_ESTABLISHED = 1,
	TCP_SYN_SENT = 2,
	TCP_CLOSE = 7,
	TCP_CLOSE_WAIT = 8,
	TCP_LISTEN = 10,
	LOOPBACK_IFINDEX = 1,
	INADDR_LOOPBACK = 0x7f000001,
};

struct bpf_sock_tuple {
	union {
		struct {
			__be32 saddr, daddr;
			__be16 sport, dport;
		} ipv4;
		struct {
			__be32 saddr[4], daddr[4];
			__be16 sport, dport;
		} ipv6;
	};
};

struct cmsghdr {
	__u64 cmsg_len;
	int cmsg_level;
	int cmsg_type;
};

struct sockaddr_un {
	__u16 sun_family;
	char sun_path[2]; /* and more */
};

struct sockaddr_in {
	__u16 sin_family;
	__be16 sin_port;
	__be32 sin_addr;
};

struct sockaddr_in6 {
	__u16 sin6_family;
	__be16 sin6_port;
	__be32 sin6_flowinfo;
	__u8 sin6_addr[16];
};
