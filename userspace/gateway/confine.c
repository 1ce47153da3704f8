#include "gateway/confine.h"

#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/error.h"
#include "gateway/wire.h"

enum {
	SOCKET_TYPE_MASK = 0xf,
};

static const int plain_calls[] = {
	SCMP_SYS(accept4),	  SCMP_SYS(brk),	  SCMP_SYS(clock_gettime),
	SCMP_SYS(close),	  SCMP_SYS(connect),	  SCMP_SYS(epoll_ctl),
	SCMP_SYS(epoll_pwait),	  SCMP_SYS(epoll_pwait2), SCMP_SYS(epoll_wait),
	SCMP_SYS(exit_group),	  SCMP_SYS(fstat),	  SCMP_SYS(futex),
	SCMP_SYS(getpeername),	  SCMP_SYS(getpid),	  SCMP_SYS(getrandom),
	SCMP_SYS(getsockname),	  SCMP_SYS(getsockopt),	  SCMP_SYS(gettimeofday),
	SCMP_SYS(madvise),	  SCMP_SYS(mremap),	  SCMP_SYS(munmap),
	SCMP_SYS(newfstatat),	  SCMP_SYS(read),	  SCMP_SYS(readv),
	SCMP_SYS(recvfrom),	  SCMP_SYS(recvmsg),	  SCMP_SYS(restart_syscall),
	SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sendmsg),
	SCMP_SYS(sendto),	  SCMP_SYS(setsockopt),	  SCMP_SYS(shutdown),
	SCMP_SYS(time),		  SCMP_SYS(write),	  SCMP_SYS(writev),
	SCMP_SYS(poll),		  SCMP_SYS(ppoll),
};

static int allow_streams(scmp_filter_ctx filter, int family)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
				SCMP_A0(SCMP_CMP_EQ, family, 0),
				SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_STREAM));
}

static int filter_calls(void)
{
	scmp_filter_ctx filter = xchecked(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
	int err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
				   SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));

	for (size_t i = 0; !err && i < ARRAY_SIZE(plain_calls); i++)
		err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, plain_calls[i], 0);
	/* getrlimit() */
	if (!err)
		err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 2,
				       SCMP_A0(SCMP_CMP_EQ, 0, 0), SCMP_A2(SCMP_CMP_EQ, 0, 0));
	if (!err)
		err = allow_streams(filter, AF_INET);
	if (!err)
		err = allow_streams(filter, AF_INET6);
	if (!err)
		err = seccomp_load(filter);
	seccomp_release(filter);
	return err < 0 ? fail(err, "cannot limit its system calls: %s", strerror(-err)) : 0;
}

int confine(uid_t user)
{
	const struct rlimit no_core = { 0, 0 };
	pid_t daemon = getppid();

	if (chroot(GATEWAY_ROOT) < 0 || chdir("/") < 0 || setrlimit(RLIMIT_CORE, &no_core) < 0 ||
	    setgroups(0, NULL) < 0 || setresgid(NOBODY, NOBODY, NOBODY) < 0 ||
	    setresuid(user, user, user) < 0)
		return fail_errno("cannot give up root");
	/* A change of user resets both. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return fail_errno("cannot protect its memory");
	return getppid() == daemon ? filter_calls() : fail(-ESRCH, "the daemon has gone");
}
