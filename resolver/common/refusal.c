#include "resolver/common/refusal.h"

G_DEFINE_QUARK(probefs_refusal, refusal)

bool refuse(GError **error, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(REFUSAL, code, format, arguments));
	va_end(arguments);
	return false;
}
