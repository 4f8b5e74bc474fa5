#include "resolver/target/function_info.h"

#include "resolver/site/calls/callers.h"
#include "resolver/site/calls/inlined_calls.h"
#include "resolver/site/context/position_context.h"
#include "resolver/site/copies.h"
#include "resolver/site/folding/twins.h"
#include "resolver/site/point_positions.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/target/info_text.h"
#include "resolver/value/bind/prototype.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#define MOST_DECLARATIONS 16
#define MOST_NOTES 8
#define MOST_CALLERS 20

static void add_declaration(GString *info, const struct copy *copy, GHashTable *shown)
{
	struct position position = {copy, copy->address,
				    .pc_kind = copy->is_inlined ? PC_INLINED_ENTRY : PC_ENTRY};
	struct pc_context context;
	Dwarf_Die die;

	position_context(&position, &context, &die);

	g_autofree char *name = g_uri_unescape_string(copy->function, NULL);
	g_autofree char *prototype =
		context.arch ? prototype_at(&context, name ?: copy->function) : NULL;
	const char *file = copy_die(copy, &die) && (context.function || die_is_from_go_table(&die))
				   ? die_file(&die)
				   : NULL;
	unsigned line = file ? copy_first_line(copy) : 0;

	if (!g_hash_table_add(shown, g_strdup_printf("%s %u", prototype ?: "", line)))
		return;
	if (prototype)
		info_text_row(info, "prototype", "%s", prototype);
	if (line)
		info_text_row(info, "declared", "%s:%u", file, line);
	else if (file)
		info_text_row(info, "declared", "%s", file);
}

static void add_declarations(GString *info, GArray *copies)
{
	g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned asked = 0;

	for (size_t i = 0; i < copies->len && asked < MOST_DECLARATIONS; i++) {
		const struct copy *copy = copies_get(copies, i);

		if (!copy->is_inlined && !copy->is_continuation && !copy->is_wrapper) {
			add_declaration(info, copy, shown);
			asked++;
		}
	}
	if (!asked)
		add_declaration(info, copies_get(copies, 0), shown);
}

static void add_aliases(GString *info, const struct copy *copy)
{
	const struct symbols *symbols = copy->image->symbols;
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct symbol *alias = symbols_at(symbols, copy->address);
	     alias && alias->address == copy->address; alias = symbols_next_alias(symbols, alias))
		if (strcmp(alias->raw, copy->symbol.raw) != 0 && alias->obstacle != OBSTACLE_LABEL)
			g_string_append_printf(names, " %s", alias->raw);
	if (names->len)
		info_text_row(info, "aliases", "%s", names->str + 1);
}

static void add_twins(GString *info, const GPtrArray *twins, const char *start)
{
	g_autofree char *names = folding_names(twins);

	if (twins->len)
		info_text_row(info, "folded", "%s %s", start, names);
}

static void add_copy(GString *info, const struct copy *copy)
{
	static const char *const labels[] = {
		[SYMBOL_WHOLE] = "address",
		[SYMBOL_CLONE] = "clone",
		[SYMBOL_PART] = "part",
		[SYMBOL_FRAGMENT] = "fragment",
	};
	const struct symbol *enclosing = &copy->symbol;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!copy->image->hides_addresses || copy->image->debug)
		g_string_append_printf(text, "0x%" PRIx64 " ", copy->address);
	if (copy->is_inlined)
		g_string_append_printf(text, "in %s+0x%" PRIx64, enclosing->raw,
				       copy->address - enclosing->address);
	else
		g_string_append_printf(text, "%s%s%s", enclosing->raw,
				       enclosing->version ? "@" : "", enclosing->version ?: "");
	if (copy->image->is_module)
		g_string_append_printf(text, " [%s]", copy->image->name);
	if (enclosing->file && !copy->is_inlined)
		g_string_append_printf(text, " (%s)", enclosing->file);
	if (enclosing->obstacle)
		g_string_append_printf(text, ", which %s",
				       image_obstacle_text(enclosing->obstacle));
	if (copy->is_forwarder)
		g_string_append(text, ", whose calls go on to another copy and count there");
	info_text_row(info,
		      copy->is_inlined	 ? "inlined"
		      : copy->is_wrapper ? "wrapper"
					 : labels[enclosing->kind],
		      "%s", text->str);
	if (!copy->is_inlined)
		add_aliases(info, copy);
	if (copy->folding) {
		add_twins(info, copy->folding->twins, "with");
		add_twins(info, copy->folding->suspects, "perhaps with");
	}
}

static void add_sources(GString *info, GArray *copies)
{
	for (size_t i = 0; i < copies->len; i++) {
		struct image *image = copies_get(copies, i)->image;

		if (i && copies_get(copies, i - 1)->image == image)
			continue;

		g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
		g_autofree char *source = image_source(image);

		info_text_row(info, "source", "%s", source);
		image_notes(image, notes);
		for (size_t j = 0; j < notes->len; j++)
			info_text_row(info, "note", "%s", (char *)notes->pdata[j]);
	}
}

/* A caller that has inlined only the start still calls the rest, which no `call` probe is on. */
static bool is_called_out_of_line(GArray *copies, GError **error)
{
	g_autoptr(GArray) entered = g_array_new(FALSE, FALSE, sizeof(struct copy));
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct incoming_call));

	for (size_t i = 0; i < copies->len; i++)
		if (!copies_get(copies, i)->is_inlined && !copies_get(copies, i)->is_continuation)
			g_array_append_vals(entered, copies_get(copies, i), 1);
	if (entered->len)
		callers_find(entered, calls, error);
	return calls->len;
}

static void add_callers(GString *info, GArray *copies)
{
	g_autofree char *callers = inlining_callers_text(copies, MOST_CALLERS);
	g_autoptr(GError) error = NULL;

	if (callers && !is_called_out_of_line(copies, &error))
		info_text_row(info, "callers", "all direct calls%s were inlined, in %s",
			      error ? " that could be found" : "", callers);
}

static void add_point(GString *info, GArray *copies, const char *name, const char *label,
		      enum point_kind kind)
{
	g_autoptr(GError) error = NULL;
	owned(position_set) set =
		point_positions(copies, name, &(struct point){.kind = kind}, &error);

	if (!set) {
		info_text_row(info, label, "no: %s", error->message);
		return;
	}

	const struct position *first = &g_array_index(set->positions, struct position, 0);
	info_text_row(info, label, "yes%s",
		      first->pc_kind == PC_RETURNING ? ", at its return instructions" : "");
	for (size_t i = 0; kind != POINT_CALL && i < MIN(set->notes->len, MOST_NOTES); i++)
		info_text_row(info, "", "%s", (char *)set->notes->pdata[i]);
	if (kind != POINT_CALL && set->notes->len > MOST_NOTES)
		info_text_row(info, "", "and %u more, in a probe's info",
			      set->notes->len - MOST_NOTES);
}

static void add_line_point(GString *info, GArray *copies, const char *name)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) lines = probeable_lines(copies, name, &error);

	if (!lines)
		info_text_row(info, "line/N", "no: %s", error->message);
	else if (!lines->len)
		info_text_row(info, "line/N", "no: none of its lines can be probed");
	else
		info_text_row(info, "line/N", "yes, from %u to %u; see lines",
			      g_array_index(lines, unsigned, 0),
			      g_array_index(lines, unsigned, lines->len - 1));
}

char *function_info(GPtrArray *images, const char *name, GError **error)
{
	g_autoptr(GArray) copies = copies_select(images, name, error);

	if (!copies)
		return NULL;

	const char *unusable = copies_get(copies, 0)->image->unusable;
	GString *info = g_string_new(NULL);

	info_text_row(info, "function", "%s", name);
	add_declarations(info, copies);
	add_sources(info, copies);
	for (int inlined = 0; inlined <= 1; inlined++)
		for (size_t i = 0; i < copies->len; i++)
			if (copies_get(copies, i)->is_inlined == inlined)
				add_copy(info, copies_get(copies, i));
	add_callers(info, copies);
	if (unusable) {
		info_text_row(info, "points", "none: %s", unusable);
	} else {
		add_point(info, copies, name, "entry", POINT_ENTRY);
		add_point(info, copies, name, "return", POINT_RETURN);
		add_point(info, copies, name, "call", POINT_CALL);
		add_line_point(info, copies, name);
		add_point(info, copies, name, "offset/N", POINT_OFFSET);
	}
	return g_string_free(info, FALSE);
}
