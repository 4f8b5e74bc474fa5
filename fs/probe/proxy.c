#include "fs/probe/proxy.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

static int make_folder(const struct tracefs *tracefs, const char *path)
{
	return mkdirat(tracefs->folder, path, 0700) < 0 ? errno : 0;
}

bool proxy_make_folder(struct proxy *proxy, const struct tracefs *tracefs, const char *path)
{
	int code;

	g_mutex_lock(&proxy->lock);
	if (send(proxy->socket, path, strlen(path), MSG_NOSIGNAL) < 0 ||
	    recv(proxy->socket, &code, sizeof(code), 0) != sizeof(code))
		code = make_folder(tracefs, path);
	g_mutex_unlock(&proxy->lock);
	errno = code;
	return !code;
}

void proxy_serve(int socket, const struct tracefs *tracefs)
{
	char path[PATH_MAX] = "";

	if (recv(socket, path, sizeof(path) - 1, 0) > 0) {
		int code = make_folder(tracefs, path);

		send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	}
}
