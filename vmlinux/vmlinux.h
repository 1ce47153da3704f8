/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The kernel's types, as far as the programs read them. Offsets come from the running kernel
 * (CO-RE), so the order and the gaps here do not matter.
 */
#pragma once

#include "uapi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct qstr {
	__u32 hash, len; /* the verifier lets a plain read see only these */
	__u64 hash_len;
	const unsigned char *name;
};

struct seqcount {
	unsigned int sequence;
};

struct seqcount_spinlock {
	struct seqcount seqcount;
};

struct file_system_type {
	int fs_flags;
	const char *name;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_flags;
	unsigned long s_magic;
	struct dentry *s_root;
	struct list_head s_mounts;
};

typedef struct {
	__u32 val;
} kuid_t;

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

/* The time of the last change has had three forms: before Linux 6.6, before 6.11, and since. */
struct inode___plain {
	struct timespec64 i_ctime;
};

struct inode___private {
	struct timespec64 __i_ctime;
};

struct inode {
	__s64 i_ctime_sec;
	__u32 i_ctime_nsec;
	kuid_t i_uid;
	unsigned short i_mode;
	unsigned int i_nlink;
	unsigned long i_ino;
	__u32 i_rdev;
	__u32 i_generation;
	struct super_block *i_sb;
};

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
};

struct dentry {
	struct seqcount_spinlock d_seq;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	unsigned char d_iname[32]; /* or longer; gone in Linux 6.14 */
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
	int mnt_flags;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct list_head mnt_instance;
	struct mnt_namespace *mnt_ns;
	int mnt_id;
	int mnt_group_id;
};

/* Linux 6.18 keeps a filesystem's mounts in a list of their own, with the latest first. */
struct mount___chained {
	struct mount___chained *mnt_next_for_sb;
};

struct super_block___chained {
	struct mount___chained *s_mounts;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_flags;
	unsigned int f_mode;
};

struct fown_struct {
	struct file *file;
};

struct file___embedded {
	struct fown_struct f_owner;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	int users;
	struct path root, pwd;
};

struct fs_context {
	struct file_system_type *fs_type;
	struct dentry *root;
};

struct fs_parameter {
	const char *key;
};

struct iattr {
	unsigned int ia_valid;
};

struct user_namespace {
	int level;
};

typedef struct {
	__u64 val; /* two halves before Linux 6.3 */
} kernel_cap_t;

struct cred {
	kuid_t uid, euid;
	kernel_cap_t cap_permitted;
	struct user_namespace *user_ns;
};

struct filename {
	const char *name;
};

struct nameidata {
	struct filename *name;
};

struct seccomp_filter {
	struct seccomp_filter *prev;
	struct notification *notif;
};

struct seccomp {
	struct seccomp_filter *filter;
};

struct mm_struct {
	struct file *exe_file;
};

typedef struct {
	int counter;
} atomic_t;

struct kernfs_node {
	__u64 id;
};

struct cgroup {
	int level;
	struct cgroup_root *root;
	struct kernfs_node *kn;
	struct cgroup *ancestors[];
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct nsproxy {
	struct mnt_namespace *mnt_ns;
};

struct xa_node {
	unsigned char shift;
	void *slots[64];
};

struct xarray {
	void *xa_head;
};

struct idr {
	struct xarray idr_rt;
};

struct pid_namespace {
	struct idr idr;
};

struct upid {
	struct pid_namespace *ns;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[4];
	struct upid numbers[];
};

struct signal_struct {
	atomic_t live;
	int group_exit_code;
	unsigned int flags;
	struct pid *pids[4];
};

struct thread_info {
	unsigned long flags;
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	int exit_code;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	__u64 start_boottime;
	__u64 self_exec_id;
	const struct cred *real_cred;
	const struct cred *cred;
	struct fs_struct *fs;
	struct files_struct *files;
	struct signal_struct *signal;
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
	struct pid *thread_pid;
	struct hlist_node pid_links[4];
	unsigned int ptrace;
	struct seccomp seccomp;
	struct nameidata *nameidata;
	struct perf_event_context *perf_event_ctxp;
};

/* Before Linux 6.2, hardware and software events had a context each. */
struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
};

struct pt_regs___x86 {
	unsigned long bx, cx, dx, si, di, orig_ax;
};

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 orig_x0;
	__s32 syscallno;
};

struct linux_binprm {
	unsigned long p;
	struct file *file;
	int argc, envc;
	const char *fdpath;
	const char *filename;
	const char *interp;
	char buf[256];
};

struct in6_addr {
	union {
		__u32 u6_addr32[4];
	} in6_u;
};

struct ns_common {
	unsigned int inum;
};

struct net {
	struct ns_common ns;
};

typedef struct {
	struct net *net;
} possible_net_t;

struct sock_common {
	possible_net_t skc_net;
	__be32 skc_daddr;
	__be32 skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	int skc_bound_dev_if;
	struct in6_addr skc_v6_daddr;
	struct in6_addr skc_v6_rcv_saddr;
	unsigned long skc_flags;
};

struct sock {
	struct sock_common __sk_common;
	__u16 sk_type;
	__u16 sk_protocol;
};

struct tcp_sock {
	__u64 bytes_received;
	__u64 bytes_sent;
	__u64 bytes_retrans;
	__u64 bytes_acked;
	__u32 snd_una;
	__u32 snd_nxt;
	__u32 write_seq;
};

struct udp_sock {
	int pending;
};

struct unix_address {
	int len;
	struct sockaddr_un name[];
};

struct unix_sock {
	struct unix_address *addr;
	struct path path;
	struct sock *peer;
};

struct bpf_sock {
	__u32 type;
	__u32 protocol;
	__u32 state;
};

struct bpf_sock_addr {
	__u32 user_ip4;
	__u32 user_ip6[4];
	__u32 user_port;
	struct bpf_sock *sk;
};

struct bpf_sock_ops {
	__u32 op;
	__u32 args[4];
	__u32 bpf_sock_ops_cb_flags;
	__u32 rcv_nxt;
	struct bpf_sock *sk;
};

struct bpf_sockopt {
	struct bpf_sock *sk;
	void *optval, *optval_end;
	__s32 level, optname, optlen, retval;
};

struct __sk_buff {
	__u32 len;
	__u32 ifindex;
	__u32 gso_size;
	__u32 data, data_end;
	struct bpf_sock *sk;
};

struct sockaddr {
	unsigned short sa_family;
};

struct socket {
	struct sock *sk;
};

struct msghdr {
	void *msg_name;
	int msg_namelen;
	unsigned int msg_flags;
	void *msg_control;
	unsigned long msg_controllen;
};

enum special_kfunc_type {
	KF_bpf_rdonly_cast,
};

enum sock_flags {
	SOCK_DEAD,
	SOCK_DONE,
};

#pragma clang attribute pop

/* Constants that BTF does not carry. */
enum {
	PF_IO_WORKER = 0x10,
	PF_DUMPCORE = 0x200,
	SIGNAL_GROUP_EXIT = 4,
	PIDTYPE_TGID = 1,
	PIDTYPE_PGID = 2,
	MINORBITS = 20,
	TS_COMPAT = 2,
	ARM64_TIF_32BIT = 22,
	FMODE_WRITE = 0x2,
	FMODE_EXEC = 0x20,
	FMODE_CREATED = 0x100000,
	FS_REQUIRES_DEV = 1,
	SB_KERNMOUNT = 1 << 22,
	ATTR_SIZE = 8,
	ATTR_OPEN = 1 << 15,
	MNT_NS_INTERNAL = -22,
	MNT_INTERNAL = 0x4000,
	ERESTARTNOINTR = 513,
};

#define SB_NOUSER (1UL << 31)
