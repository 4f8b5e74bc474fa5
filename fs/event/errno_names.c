/* The table of errno names. Of two for one number, the first is shown. */
#include "fs/event/errno_names.h"

#include "resolver/common/nearest.h"

#include <errno.h>
#include <glib.h>

#define NAMED(code) .name = #code, .number = (code)

/* musl has no strerrorname_np(), and no header has the numbers that programs should not see. */
static const struct {
	const char *name;
	int number;
} names[] = {
	{NAMED(EPERM)},
	{NAMED(ENOENT)},
	{NAMED(ESRCH)},
	{NAMED(EINTR)},
	{NAMED(EIO)},
	{NAMED(ENXIO)},
	{NAMED(E2BIG)},
	{NAMED(ENOEXEC)},
	{NAMED(EBADF)},
	{NAMED(ECHILD)},
	{NAMED(EAGAIN)},
	{NAMED(ENOMEM)},
	{NAMED(EACCES)},
	{NAMED(EFAULT)},
	{NAMED(ENOTBLK)},
	{NAMED(EBUSY)},
	{NAMED(EEXIST)},
	{NAMED(EXDEV)},
	{NAMED(ENODEV)},
	{NAMED(ENOTDIR)},
	{NAMED(EISDIR)},
	{NAMED(EINVAL)},
	{NAMED(ENFILE)},
	{NAMED(EMFILE)},
	{NAMED(ENOTTY)},
	{NAMED(ETXTBSY)},
	{NAMED(EFBIG)},
	{NAMED(ENOSPC)},
	{NAMED(ESPIPE)},
	{NAMED(EROFS)},
	{NAMED(EMLINK)},
	{NAMED(EPIPE)},
	{NAMED(EDOM)},
	{NAMED(ERANGE)},
	{NAMED(EDEADLK)},
	{NAMED(ENAMETOOLONG)},
	{NAMED(ENOLCK)},
	{NAMED(ENOSYS)},
	{NAMED(ENOTEMPTY)},
	{NAMED(ELOOP)},
	{NAMED(EWOULDBLOCK)},
	{NAMED(ENOMSG)},
	{NAMED(EIDRM)},
	{NAMED(ECHRNG)},
	{NAMED(EL2NSYNC)},
	{NAMED(EL3HLT)},
	{NAMED(EL3RST)},
	{NAMED(ELNRNG)},
	{NAMED(EUNATCH)},
	{NAMED(ENOCSI)},
	{NAMED(EL2HLT)},
	{NAMED(EBADE)},
	{NAMED(EBADR)},
	{NAMED(EXFULL)},
	{NAMED(ENOANO)},
	{NAMED(EBADRQC)},
	{NAMED(EBADSLT)},
	{NAMED(EDEADLOCK)},
	{NAMED(EBFONT)},
	{NAMED(ENOSTR)},
	{NAMED(ENODATA)},
	{NAMED(ETIME)},
	{NAMED(ENOSR)},
	{NAMED(ENONET)},
	{NAMED(ENOPKG)},
	{NAMED(EREMOTE)},
	{NAMED(ENOLINK)},
	{NAMED(EADV)},
	{NAMED(ESRMNT)},
	{NAMED(ECOMM)},
	{NAMED(EPROTO)},
	{NAMED(EMULTIHOP)},
	{NAMED(EDOTDOT)},
	{NAMED(EBADMSG)},
	{NAMED(EOVERFLOW)},
	{NAMED(ENOTUNIQ)},
	{NAMED(EBADFD)},
	{NAMED(EREMCHG)},
	{NAMED(ELIBACC)},
	{NAMED(ELIBBAD)},
	{NAMED(ELIBSCN)},
	{NAMED(ELIBMAX)},
	{NAMED(ELIBEXEC)},
	{NAMED(EILSEQ)},
	{NAMED(ERESTART)},
	{NAMED(ESTRPIPE)},
	{NAMED(EUSERS)},
	{NAMED(ENOTSOCK)},
	{NAMED(EDESTADDRREQ)},
	{NAMED(EMSGSIZE)},
	{NAMED(EPROTOTYPE)},
	{NAMED(ENOPROTOOPT)},
	{NAMED(EPROTONOSUPPORT)},
	{NAMED(ESOCKTNOSUPPORT)},
	{NAMED(EOPNOTSUPP)},
	{NAMED(EPFNOSUPPORT)},
	{NAMED(EAFNOSUPPORT)},
	{NAMED(EADDRINUSE)},
	{NAMED(EADDRNOTAVAIL)},
	{NAMED(ENETDOWN)},
	{NAMED(ENETUNREACH)},
	{NAMED(ENETRESET)},
	{NAMED(ECONNABORTED)},
	{NAMED(ECONNRESET)},
	{NAMED(ENOBUFS)},
	{NAMED(EISCONN)},
	{NAMED(ENOTCONN)},
	{NAMED(ESHUTDOWN)},
	{NAMED(ETOOMANYREFS)},
	{NAMED(ETIMEDOUT)},
	{NAMED(ECONNREFUSED)},
	{NAMED(EHOSTDOWN)},
	{NAMED(EHOSTUNREACH)},
	{NAMED(EALREADY)},
	{NAMED(EINPROGRESS)},
	{NAMED(ESTALE)},
	{NAMED(EUCLEAN)},
	{NAMED(ENOTNAM)},
	{NAMED(ENAVAIL)},
	{NAMED(EISNAM)},
	{NAMED(EREMOTEIO)},
	{NAMED(EDQUOT)},
	{NAMED(ENOMEDIUM)},
	{NAMED(EMEDIUMTYPE)},
	{NAMED(ECANCELED)},
	{NAMED(ENOKEY)},
	{NAMED(EKEYEXPIRED)},
	{NAMED(EKEYREVOKED)},
	{NAMED(EKEYREJECTED)},
	{NAMED(EOWNERDEAD)},
	{NAMED(ENOTRECOVERABLE)},
	{NAMED(ERFKILL)},
	{NAMED(EHWPOISON)},
	{NAMED(ENOTSUP)},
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
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_ascii_strcasecmp(names[i].name, name) == 0)
			return names[i].number;
	return 0;
}

const char *errno_name(int number)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (names[i].number == number)
			return names[i].name;
	return NULL;
}

char *errno_names_near(const char *name)
{
	struct nearest nearest;

	nearest_begin(&nearest, name);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		nearest_offer(&nearest, names[i].name);
	return nearest_end(&nearest);
}
