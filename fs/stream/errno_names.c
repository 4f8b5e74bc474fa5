#include "fs/stream/errno_names.h"

#include "resolver/nearest.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#define FIRST_KERNEL_ERRNO 512

/* The C library has one name for each number, and none for those that programs should not see. */
static const struct {
	const char *name;
	int number;
} others[] = {
	{"EWOULDBLOCK", EWOULDBLOCK},
	{"EDEADLOCK", EDEADLOCK},
	{"ENOTSUP", ENOTSUP},
	{"ERESTARTSYS", 512},
	{"ERESTARTNOINTR", 513},
	{"ERESTARTNOHAND", 514},
	{"ENOIOCTLCMD", 515},
	{"ERESTART_RESTARTBLOCK", 516},
	{"EPROBE_DEFER", 517},
	{"EOPENSTALE", 518},
	{"ENOPARAM", 519},
	{"EBADHANDLE", 521},
	{"ENOTSYNC", 522},
	{"EBADCOOKIE", 523},
	{"ENOTSUPP", 524},
	{"ETOOSMALL", 525},
	{"ESERVERFAULT", 526},
	{"EBADTYPE", 527},
	{"EJUKEBOX", 528},
	{"EIOCBQUEUED", 529},
	{"ERECALLCONFLICT", 530},
	{"ENOGRACE", 531},
};

int errno_named(const char *name)
{
	for (int number = 1; number < FIRST_KERNEL_ERRNO; number++) {
		const char *own = strerrorname_np(number);

		if (own && g_ascii_strcasecmp(own, name) == 0)
			return number;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (g_ascii_strcasecmp(others[i].name, name) == 0)
			return others[i].number;
	return 0;
}

char *errno_names_near(const char *name)
{
	struct nearest nearest;

	nearest_begin(&nearest, name);
	for (int number = 1; number < FIRST_KERNEL_ERRNO; number++)
		if (strerrorname_np(number))
			nearest_offer(&nearest, strerrorname_np(number));
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		nearest_offer(&nearest, others[i].name);
	return nearest_end(&nearest);
}
