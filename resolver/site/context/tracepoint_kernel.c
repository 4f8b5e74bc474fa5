/*
 * A tracepoint is at no one place in the code, so it has no compilation unit to take types from.
 * They come from BTF, and from DWARF only where an image has none, since that can take a minute to
 * index. For the same reason the globals are made known only when a word names one.
 */
#include "resolver/site/context/tracepoint_kernel.h"

#include "resolver/site/context/position_context.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/dwarf_type.h"

/* A type refers to the context that it was found through, so each image needs one. */
struct image_types {
	struct pc_context context;
	struct tracepoint_kernel *kernel;
};

struct tracepoint_kernel {
	struct tracepoint_binder binder;
	struct pc_lookups lookups;
	GPtrArray *images;
	struct image_types *types; /* for each of those */
	unsigned owner;		   /* the one that has the event */
	Dwarf_Die die;
};

static bool find_in(struct tracepoint_kernel *kernel, unsigned index, int tag, const char *name,
		    struct type *type)
{
	struct pc_context *context = &kernel->types[index].context;
	struct image *image = kernel->images->pdata[index];
	Dwarf_Die die;

	context->btf = image->ops->btf(image);
	if (context->btf)
		return btf_type_find(context, tag, name, type);
	if (index && index != kernel->owner)
		return false;
	image_search(image);
	kernel->binder.lacks_types |= !index && !image_dwarf(image);
	if (!image_dwarf(image) || !debug_definition(image->debug, tag, name, &die))
		return false;
	*type = dwarf_type(context, &die);
	return true;
}

/* Unrelated modules may each have a type of that name, and then neither is taken. */
static bool find_type(struct tracepoint_kernel *kernel, int tag, const char *name,
		      struct type *type)
{
	bool is_found = false;
	struct type other;

	if (find_in(kernel, 0, tag, name, type) ||
	    (kernel->owner && find_in(kernel, kernel->owner, tag, name, type)))
		return true;
	for (unsigned i = 1; i < kernel->images->len; i++) {
		if (!find_in(kernel, i, tag, name, &other))
			continue;
		if (is_found && other.size != type->size)
			return false;
		*type = other;
		is_found = true;
	}
	return is_found;
}

static bool find_for_image(const struct pc_context *context, int tag, const char *name,
			   struct type *type)
{
	return find_type(((const struct image_types *)context)->kernel, tag, name, type);
}

static bool find_for_binder(const struct pc_context *context, int tag, const char *name,
			    struct type *type)
{
	return find_type((struct tracepoint_kernel *)context, tag, name, type);
}

/* A mistyped field must not find one of the many static variables called `state` or `count`. */
static bool offer_global(struct tracepoint_binder *binder, const char *name)
{
	struct tracepoint_kernel *kernel = (struct tracepoint_kernel *)binder;
	struct image *vmlinux = kernel->images->pdata[0];
	const struct data_symbol *symbol = name ? symbols_variable(vmlinux->symbols, name) : NULL;
	const struct btf *btf = binder->context.btf;

	if (name && (!symbol || symbol->is_local))
		return false;
	if (!kernel->lookups.symbol) {
		image_search(vmlinux);
		timer_context(vmlinux, &binder->context);
		kernel->lookups = *binder->context.lookups;
		kernel->lookups.other_type = find_for_binder;
		binder->context.lookups = &kernel->lookups;
		binder->context.btf = btf;
	}
	return true;
}

static unsigned find_owner(const GPtrArray *images, const char *event)
{
	g_autofree char *iterator = g_strconcat("__traceiter_", event, NULL);

	for (unsigned i = 0; i < images->len; i++)
		if (symbols_named(((struct image *)images->pdata[i])->symbols, iterator))
			return i;
	return 0;
}

struct tracepoint_kernel *tracepoint_kernel_new(GPtrArray *images, const char *event)
{
	static const struct pc_lookups of_image = {.other_type = find_for_image};
	struct tracepoint_kernel *kernel = g_new0(struct tracepoint_kernel, 1);
	struct pc_context *context = &kernel->binder.context;
	struct image *vmlinux = images->pdata[0];

	kernel->binder = tracepoint_binder(vmlinux->options->limits);
	kernel->binder.offer_global = offer_global;
	kernel->images = images;
	kernel->owner = find_owner(images, event);
	kernel->types = g_new(struct image_types, images->len);
	for (unsigned i = 0; i < images->len; i++) {
		kernel->types[i] = (struct image_types){*context, kernel};
		kernel->types[i].context.lookups = &of_image;
	}

	struct image *owner = images->pdata[kernel->owner];
	types_context(vmlinux, "task_struct", context, &kernel->die);
	context->btf = owner->ops->btf(owner) ?: context->btf;
	kernel->lookups = *context->lookups;
	kernel->lookups.other_type = find_for_binder;
	if (context->btf)
		kernel->lookups.type = NULL;
	context->lookups = &kernel->lookups;
	return kernel;
}

void tracepoint_kernel_free(struct tracepoint_kernel *kernel)
{
	g_free(kernel->types);
	g_free(kernel);
}

struct tracepoint_binder *tracepoint_kernel_binder(struct tracepoint_kernel *kernel)
{
	return &kernel->binder;
}
