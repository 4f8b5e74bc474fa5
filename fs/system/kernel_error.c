#include "fs/system/kernel_error.h"

#include <string.h>

#define KERNEL_ENOTSUPP 524

static bool locked_down(void)
{
	g_autofree char *modes = NULL;

	return g_file_get_contents("/sys/kernel/security/lockdown", &modes, NULL, NULL) &&
	       strstr(modes, "[confidentiality]");
}

bool refuse_from_kernel(GError **error, int code, const char *format, ...)
{
	va_list arguments;
	const char *remedy = "the kernel's log (dmesg) may say more";

	va_start(arguments, format);
	g_autofree char *action = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (code == KERNEL_ENOTSUPP)
		code = EOPNOTSUPP;
	const char *cause = g_strerror(code);
	switch (code) {
	case EPERM:
	case EACCES:
		code = EPERM;
		remedy = locked_down()
				 ? "kernel lockdown is on; boot with lockdown=integrity or none"
				 : "this needs CAP_SYS_ADMIN outside any user namespace, and "
				   "a kernel that is not in lockdown";
		break;
	case EMFILE:
	case ENFILE:
		code = ENOSPC;
		remedy = "remove some probes, or raise the limit on open files (ulimit -Hn)";
		break;
	case ENOMEM:
		remedy = "remove some probes, or mount with a smaller -o buffer=";
		break;
	case EINTR: /* these two would tell FUSE something else */
	case ENOSYS:
		code = EOPNOTSUPP;
		break;
	default:
		break;
	}
	return refuse(error, code, "cannot %s: %s; %s", action, cause, remedy);
}
