#include "base/descriptors.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

int send_with_descriptors(int socket, struct text bytes, const int *descriptors, size_t count)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_SENT_DESCRIPTORS * sizeof(int))] = {
		0
	};
	struct iovec part = { (void *)bytes.bytes, bytes.size };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0 };
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	if (count > MAX_SENT_DESCRIPTORS)
		return -E2BIG;
	if (rights) {
		*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(count * sizeof(int)),
					    .cmsg_level = SOL_SOCKET,
					    .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(rights), descriptors, count * sizeof(int));
	}
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int peek_descriptor(int socket)
{
	_Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(int))], byte;
	struct iovec part = { &byte, 1 };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	const struct cmsghdr *rights;
	int fd;

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_PEEK | MSG_CMSG_CLOEXEC)) < 0)
		return -errno;
	rights = CMSG_FIRSTHDR(&message);
	if (!rights || rights->cmsg_type != SCM_RIGHTS)
		return -ENOMSG;
	memcpy(&fd, CMSG_DATA(rights), sizeof(fd));
	return fd;
}
