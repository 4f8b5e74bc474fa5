#include "fs/daemon/check.h"

#include "fs/daemon/mountpoint.h"

#include <stdio.h>

/* A function that every kernel has, whose `info` says which symbol sources were found. */
#define SAMPLE_FUNCTION "vfs_write"

static bool report(const char *what, GError **error)
{
	bool works = !*error;

	printf("%s %s%s\n", what, works ? "yes" : "no: ", works ? "" : (*error)->message);
	g_clear_error(error);
	return works;
}

static void check_kernel_lines(const struct options *options, const struct engine *engine)
{
	struct resolver_options wanted = options_for_resolver(options, engine);
	struct resolver *resolver = resolver_new(&wanted);
	g_autoptr(GError) error = NULL;
	struct target *kernel = resolver_kernel(resolver, NULL, &error);
	g_autoptr(GString) text = g_string_new(NULL);

	if (kernel) {
		g_free(target_lines(kernel, SAMPLE_FUNCTION, &error));
		target_unref(kernel);
	}
	report("kernel_lines", &error);
	resolver_status(resolver, text);
	fputs(text->str, stdout);
	resolver_free(resolver);
}

bool check_machine(const struct options *options)
{
	g_autoptr(GError) error = NULL;

	mountpoint_check_rights(&error);
	if (!report("root", &error))
		return false;
	mountpoint_check_fuse(&error);

	bool has_fuse = report("fuse", &error);
	g_autoptr(GString) text = g_string_new(NULL);
	owned(engine) engine = engine_check(text);
	fputs(text->str, stdout);
	if (!engine)
		return false;
	if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
		refuse(&error, ENODATA,
		       "the kernel's parameters have names and types only with its debug package, "
		       "or with CONFIG_DEBUG_INFO_BTF");
	report("btf", &error);
	if (engine_has_kprobes(engine))
		check_kernel_lines(options, engine);
	return has_fuse && (engine_has_kprobes(engine) || engine_has_uprobes(engine));
}
