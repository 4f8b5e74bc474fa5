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

static void check_kernel_lines(const struct options *options, const struct tracefs *tracefs)
{
	struct resolver_options wanted = options_for_resolver(options, tracefs);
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
	owned(tracefs) tracefs = tracefs_open(&error);
	if (!report("tracefs", &error))
		return false;

	g_autoptr(GString) text = g_string_new(NULL);
	tracefs_describe(tracefs, text);
	fputs(text->str, stdout);
	if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
		refuse(&error, ENODATA,
		       "the kernel's parameters have names and types only with its debug package, "
		       "or with CONFIG_DEBUG_INFO_BTF");
	report("btf", &error);
	if (tracefs->has_kprobes)
		check_kernel_lines(options, tracefs);
	return has_fuse && (tracefs->has_kprobes || tracefs->has_uprobes);
}
