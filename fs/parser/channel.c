#include "fs/parser/channel.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* In one piece where it fits, so that the daemon wakes once. A stop can cut a send short. */
bool channel_send(enum message_kind kind, const void *bytes, size_t size)
{
	struct message_header header = {kind, size};
	struct iovec parts[] = {{&header, sizeof(header)}, {(void *)bytes, size}};
	ssize_t sent = writev(STDIN_FILENO, parts, G_N_ELEMENTS(parts)) - (ssize_t)sizeof(header);

	for (size_t done = 0; sent >= 0 && (done += sent) < size;)
		sent = write(STDIN_FILENO, (const char *)bytes + done, size - done);
	return sent >= 0;
}

static bool receive_bytes(void *bytes, size_t size)
{
	ssize_t got = 0;

	for (size_t done = 0; done < size; done += got)
		if ((got = read(STDIN_FILENO, (char *)bytes + done, size - done)) <= 0)
			return false;
	return true;
}

static bool receive_header(struct message_header *header, int descriptors[MOST_DESCRIPTORS])
{
	union descriptor_room room;
	struct msghdr message = {
		.msg_iov = &(struct iovec){header, sizeof(*header)},
		.msg_iovlen = 1,
		.msg_control = &room,
		.msg_controllen = descriptors ? sizeof(room) : 0,
	};
	ssize_t got = recvmsg(STDIN_FILENO, &message, MSG_CMSG_CLOEXEC);
	const struct cmsghdr *passed = got > 0 && descriptors ? CMSG_FIRSTHDR(&message) : NULL;

	if (passed)
		memcpy(descriptors, CMSG_DATA(passed), passed->cmsg_len - CMSG_LEN(0));
	return got > 0 && receive_bytes((char *)header + got, sizeof(*header) - got);
}

GBytes *channel_receive(int descriptors[MOST_DESCRIPTORS])
{
	struct message_header header;

	if (!receive_header(&header, descriptors))
		return NULL;

	g_autofree char *bytes = g_malloc(header.size);
	return receive_bytes(bytes, header.size)
		       ? g_bytes_new_take(g_steal_pointer(&bytes), header.size)
		       : NULL;
}

static void save_index(const char *path, GBytes *index)
{
	g_autoptr(GBytes) done = NULL;

	if (channel_send(MESSAGE_SAVE_INDEX, path, strlen(path)) &&
	    channel_send(MESSAGE_PLAIN, g_bytes_get_data(index, NULL), g_bytes_get_size(index)))
		done = channel_receive(NULL);
}

static char *download(const char *build_id, G_GNUC_UNUSED struct progress *progress)
{
	g_autoptr(GBytes) path = channel_send(MESSAGE_DOWNLOAD, build_id, strlen(build_id))
					 ? channel_receive(NULL)
					 : NULL;

	return path && g_bytes_get_size(path) ? message_text(path) : NULL;
}

const struct cache_writer channel_cache_writer = {save_index, download};
