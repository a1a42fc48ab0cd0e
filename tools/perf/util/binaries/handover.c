// SPDX-License-Identifier: GPL-2.0
/* A message is the key of a file, with its descriptor attached. */
#include "binaries/handover.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/socket.h>

#include "binaries/mapped-file.h"

/*
 * An mmap event wakes nobody. Where programs have just been started, as in a build
 * or a test suite, more will be, so look more often for the next half second.
 */
#define WAIT_MS		10
#define BRIEF_WAIT_MS	2
#define NR_BRIEF_WAITS	250

struct message {
	struct msghdr header;
	struct iovec data;
	union {
		char bytes[CMSG_SPACE(sizeof(int))];
		size_t alignment;
	} control;
};

static void message__init(struct message *message, u64 *key)
{
	*message = (struct message){
		.header = {
			.msg_iov = &message->data,
			.msg_iovlen = 1,
			.msg_control = &message->control,
			.msg_controllen = sizeof(message->control),
		},
		.data = { .iov_base = key, .iov_len = sizeof(*key) },
	};
}

int handover__init_pair(struct handover *sender, struct handover *receiver)
{
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds))
		return -errno;

	*sender = (struct handover){ .socket = fds[0] };
	*receiver = (struct handover){ .socket = fds[1] };
	return 0;
}

void handover__exit(struct handover *handover)
{
	close(handover->socket);
	u64_map__exit(&handover->sent);
}

static bool send_file(int socket, u64 key, int fd)
{
	struct message message;
	struct cmsghdr *control;

	message__init(&message, &key);
	control = CMSG_FIRSTHDR(&message.header);
	control->cmsg_level = SOL_SOCKET;
	control->cmsg_type = SCM_RIGHTS;
	control->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(control), &fd, sizeof(fd));
	return sendmsg(socket, &message.header, MSG_NOSIGNAL) >= 0;
}

void handover__send(struct handover *handover, struct perf_record_mmap2 *mmap)
{
	u64 key;
	int fd;

	handover->nr_waits = 0;

	/* A file without a build ID is opened each time, since it may have been written to. */
	if (mmap_event__is_identified(mmap) &&
	    u64_map__find(&handover->sent, mmap_event__key(mmap)))
		return;

	fd = mmap_event__open(mmap, /*relative=*/0);
	if (fd < 0)
		return;

	key = mmap_event__key(mmap);
	if (!u64_map__find(&handover->sent, key) && send_file(handover->socket, key, fd))
		u64_map__set(&handover->sent, key, handover);
	close(fd);
}

int handover__wait_ms(struct handover *handover)
{
	if (handover->nr_waits == NR_BRIEF_WAITS)
		return WAIT_MS;

	handover->nr_waits++;
	return BRIEF_WAIT_MS;
}

int handover__receive(struct handover *handover, u64 *key)
{
	struct message message;
	struct cmsghdr *control;
	int fd = -1;

	message__init(&message, key);
	if (recvmsg(handover->socket, &message.header, MSG_CMSG_CLOEXEC) <= 0)
		return -1;

	/* The kernel drops the descriptor if we have too many. */
	control = CMSG_FIRSTHDR(&message.header);
	if (control)
		memcpy(&fd, CMSG_DATA(control), sizeof(fd));
	return fd;
}
