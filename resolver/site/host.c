#include "resolver/site/host.h"

void die_spans(const struct debug *debug, Dwarf_Die *die, GArray *spans)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct span span;

		if (start <= 1 || start > end || !debug_to_image(debug, start, &span.start))
			continue;
		span.end = span.start + (end - start);
		g_array_append_val(spans, span);
	}
}

bool spans_hold(const GArray *spans, uint64_t address)
{
	for (size_t i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);

		if (address >= span->start && address < span->end)
			return true;
	}
	return false;
}

static void add_symbol_span(GArray *spans, const struct symbol *symbol)
{
	struct span span = {symbol->address, symbol->address + symbol->size};

	g_array_append_val(spans, span);
}

static void symbol_spans(const struct image *image, const struct symbol *symbol, GArray *spans)
{
	g_autofree char *prefix = g_strconcat(symbol->raw, ".cold", NULL);

	add_symbol_span(spans, symbol);
	for (const struct symbol *other = symbols_named(image->symbols, symbol->name); other;
	     other = other->next)
		if (g_str_has_prefix(other->raw, prefix) &&
		    (!symbol->file || symbol->file == other->file))
			add_symbol_span(spans, other);
}

struct host *host_of(const struct copy *copy, struct host **cache)
{
	struct image *image = copy->image;
	const struct index_instance *instance =
		copy->is_inlined ? instance_at(image, copy->address) : copy->instance;
	uint64_t entry = copy->holder.address;

	if (instance && !debug_to_image(image->debug, instance->address, &entry))
		instance = NULL;

	uint64_t described = entry;
	if (instance)
		entry = start_with_padding(image, entry);
	/* Assembly can have several symbols within what DWARF takes for one function. */
	if (!copy->is_inlined && copy->holder.kind != SYMBOL_FRAGMENT && entry != copy->address) {
		instance = NULL;
		entry = copy->address;
	}
	if (*cache && (*cache)->image == image && (*cache)->entry == entry)
		return *cache;

	struct host *host = g_new0(struct host, 1);
	host->image = image;
	host->entry = entry;
	host->spans = g_array_new(FALSE, FALSE, sizeof(struct span));
	host->has_die = instance && debug_die(image->debug, instance, &host->die);
	if (host->has_die)
		die_spans(image->debug, &host->die, host->spans);
	else
		symbol_spans(image, &copy->holder, host->spans);
	for (size_t i = 0; host->has_die && i < host->spans->len; i++)
		if (g_array_index(host->spans, struct span, i).start == described)
			g_array_index(host->spans, struct span, i).start = entry;
	host->flow = flow_new(image, host->spans, entry);

	g_clear_pointer(cache, host_free);
	return *cache = host;
}

void host_free(struct host *host)
{
	g_clear_pointer(&host->flow, flow_free);
	g_array_unref(host->spans);
	g_clear_pointer(&host->rows, g_array_unref);
	g_clear_pointer(&host->tenants, g_array_unref);
	g_free(host);
}
