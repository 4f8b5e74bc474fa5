#include "resolver/target/function_lines.h"

#include "resolver/common/file.h"
#include "resolver/common/name.h"
#include "resolver/site/context/position_context.h"
#include "resolver/site/copies.h"
#include "resolver/site/point_positions.h"
#include "resolver/site/position/lines.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/bind/bind_site.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_SOURCE (32 << 20)
#define LONGEST_TEXT 200
#define WIDEST_COLUMN 36

/* Files of /proc and tracefs have no size, and reading some of them consumes what they hold. */
static char *read_text(const char *path)
{
	owned_fd file = file_find(path);
	struct stat status;

	return fstat(file, &status) == 0 && status.st_size ? file_read(path, LARGEST_SOURCE, NULL)
							   : NULL;
}

/* Under srcdir, ever shorter ends of the path are tried: the tree may have been anywhere. */
static char *read_source(const struct image *image, Dwarf_Die *die)
{
	const char *srcdir = image->options->srcdir;
	const char *file = die_file(die);
	char *text = NULL;

	if (!file || !*file)
		return NULL;
	for (const char *end = file; srcdir && end && !text; end = strchr(end + 1, '/')) {
		g_autofree char *path = g_build_filename(srcdir, end, NULL);

		text = read_text(path);
	}

	const char *folder = *file == '/' ? "" : die_unit_string(die, DW_AT_comp_dir) ?: "";
	g_autofree char *path = g_strdup_printf("%s/%s/%s", image->root, folder, file);

	return text ?: read_text(path);
}

static GStrv source_lines(GArray *copies)
{
	Dwarf_Die die;

	for (size_t i = 0; i < copies->len; i++) {
		if (!copy_die(copies_get(copies, i), &die))
			continue;

		g_autofree char *text = read_source(copies_get(copies, i)->image, &die);
		return g_strsplit(text ?: "", "\n", -1);
	}
	return g_new0(char *, 1);
}

static void add_variables(const struct position *position, GPtrArray *all)
{
	struct pc_context context;
	Dwarf_Die die;

	if (site_guards_loop(position->role))
		return;
	position_context(position, &context, &die);

	g_autoptr(GPtrArray) names = context.arch ? variables_at(&context) : NULL;
	for (size_t i = 0; names && i < names->len; i++)
		if (!g_ptr_array_find_with_equal_func(all, names->pdata[i], g_str_equal, NULL))
			g_ptr_array_add(all, g_strdup(names->pdata[i]));
}

/* For each line, what can be read at any of its positions. */
static GPtrArray *variables_by_line(GArray *copies, const GArray *lines)
{
	GPtrArray *by_line = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	owned(position_set) set = position_set_new();

	for (size_t i = 0; i < lines->len; i++)
		g_ptr_array_add(by_line, g_ptr_array_new_with_free_func(g_free));
	for (size_t i = 0; i < copies->len; i++) {
		for (size_t j = 0; j < lines->len; j++) {
			g_array_set_size(set->positions, 0);
			if (!positions_of_line(set, copies_get(copies, i),
					       g_array_index(lines, unsigned, j), NULL))
				continue;
			for (size_t k = 0; k < set->positions->len; k++)
				add_variables(&g_array_index(set->positions, struct position, k),
					      by_line->pdata[j]);
		}
	}
	return by_line;
}

static char *join_variables(const GPtrArray *names)
{
	g_autoptr(GString) text = g_string_new(names->len ? "" : " -");

	for (size_t i = 0; i < names->len; i++)
		g_string_append_printf(text, " %s", (char *)names->pdata[i]);
	return printable_copy(text->str + 1);
}

static char *tidy(const char *source)
{
	g_autofree char *text = g_strndup(source + strspn(source, " \t"), LONGEST_TEXT);

	return printable_copy(g_strchomp(g_strdelimit(text, "\t", ' ')));
}

char *function_lines(GPtrArray *images, const char *name, GError **error)
{
	g_autoptr(GArray) copies = copies_select(images, name, error);
	g_autoptr(GArray) lines = copies ? probeable_lines(copies, name, error) : NULL;

	if (!lines)
		return NULL;

	g_autoptr(GPtrArray) by_line = variables_by_line(copies, lines);
	g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) source = source_lines(copies);
	unsigned source_length = g_strv_length(source);
	GString *table = g_string_new(NULL);
	int width = 0;

	for (size_t i = 0; i < lines->len; i++) {
		g_ptr_array_add(columns, join_variables(by_line->pdata[i]));
		width = MAX(width, (int)strnlen(columns->pdata[i], WIDEST_COLUMN));
	}
	for (size_t i = 0; i < lines->len; i++) {
		unsigned line = g_array_index(lines, unsigned, i);
		g_autofree char *text = line <= source_length ? tidy(source[line - 1]) : NULL;

		g_string_append_printf(table, "%-5u %-*s%s%s\n", line, text ? width : 0,
				       (char *)columns->pdata[i], text ? " | " : "", text ?: "");
	}
	return g_string_free(table, FALSE);
}
