#include "fs/stream/codec.h"

#include "fs/stream/spell.h"

#include <limits.h>

uint64_t field_key(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return hash;
}

static struct text keep(struct codec *codec, char *text)
{
	g_autofree char *original = text;
	g_autofree char *padded = g_strdup_printf("%s%*s", original, SPELL_OVERRUN, "");

	return (struct text){g_string_chunk_insert_const(codec->strings, padded), strlen(original)};
}

static char *json_string(const char *text)
{
	char *quoted = g_malloc(SPELL_BYTE_BOUND * strlen(text) + sizeof("\"\""));

	*spell_string(quoted, text, strlen(text), ENCODING_JSON) = '\0';
	return quoted;
}

/* The most that one number of this field can take. */
static size_t number_bound(const struct field *field)
{
	size_t name = field->kind == FIELD_SYMBOL ? NAME_MAX : 0;

	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++)
		name = MAX(name,
			   strlen(g_array_index(field->enumerators, struct enumerator, i).name));
	return SPELL_NUMBER_BOUND + SPELL_BYTE_BOUND * name;
}

static void compile_field(struct site_codec *site, const struct field *field,
			  struct decoder *decoder)
{
	g_autofree char *quoted = json_string(field->name);
	int fetch = field->number ? formula_as_fetch(field->number) : (int)field->fetch;
	size_t numbers = 1;

	decoder->field = field;
	decoder->key = field_key(field->name);
	decoder->label[ENCODING_TEXT] = keep(site->codec, g_strconcat(" ", field->name, "=", NULL));
	decoder->label[ENCODING_JSON] = keep(site->codec, g_strconcat(quoted, ":", NULL));
	if (field->kind != FIELD_UNKNOWN && fetch >= 0)
		decoder->slot = &site->layout.fetches[fetch];
	if ((field->number || (field->kind == FIELD_STRING && !field->length && !field->limit)) &&
	    decoder->slot && !(field->guards && field->guards->len)) {
		decoder->plain_kind = field->kind;
		decoder->plain_slot = *decoder->slot;
	}
	decoder->is_array = !field->number && decoder->slot && field->kind != FIELD_STRING;

	if (field->kind == FIELD_STRING)
		site->bound_per_byte += SPELL_BYTE_BOUND;
	else if (decoder->is_array && decoder->slot->kind == SLOT_ARRAY)
		numbers += decoder->slot->size / field->size;
	else if (decoder->is_array)
		site->bound_per_byte += number_bound(field);
	site->fixed_bound += decoder->label[ENCODING_JSON].length + numbers * number_bound(field);
}

static void compile_site(struct site_codec *site, const struct layout *layout)
{
	struct codec *codec = site->codec;
	const GPtrArray *fields = site->site->fields;
	g_autofree char *function = json_string(site->site->function);
	g_autofree char *point = json_string(codec->point);

	site->layout = *layout;
	site->layout.fetches =
		g_memdup2(layout->fetches, (site->site->fetches->len + 1) * sizeof(struct slot));
	site->place[ENCODING_TEXT] =
		keep(codec, g_strconcat(" ", site->site->function, "/", codec->point, NULL));
	site->place[ENCODING_JSON] =
		keep(codec, g_strconcat(",\"function\":", function, ",\"point\":", point, NULL));
	site->fixed_bound = site->place[ENCODING_JSON].length;
	site->decoder_count = fields->len;
	site->decoders = g_new0(struct decoder, fields->len);
	for (unsigned i = 0; i < fields->len; i++)
		compile_field(site, fields->pdata[i], &site->decoders[i]);
}

struct codec *codec_new(struct plan *plan, const struct layout *layouts, struct target *target,
			const char *point, uint64_t probe)
{
	struct codec *codec = g_atomic_rc_box_new0(struct codec);
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);

	codec->plan = plan_ref(plan);
	codec->target = target ? target_ref(target) : NULL;
	codec->point = g_strdup(point);
	codec->probe = probe;
	codec->strings = g_string_chunk_new(256);
	codec->sites = g_new0(struct site_codec, plan->sites->len);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		struct site_codec *site = &codec->sites[i];

		site->codec = codec;
		site->site = plan->sites->pdata[i];
		site->is_plain_hit = site->site->role == SITE_HIT && !site->site->condition &&
				     !site->site->return_address;
		codec->is_call |=
			site->site->role == SITE_CALL_END || site->site->role == SITE_CALL_WHOLE;

		const struct site_codec *namesake =
			g_hash_table_lookup(functions, site->site->function);
		site->function = namesake ? namesake->function : i;
		g_hash_table_insert(functions, site->site->function, site);
		if (layouts[i].fetches)
			compile_site(site, &layouts[i]);
	}
	return codec;
}

struct codec *codec_ref(struct codec *codec)
{
	return g_atomic_rc_box_acquire(codec);
}

static void codec_clear(struct codec *codec)
{
	for (unsigned i = 0; i < codec->plan->sites->len; i++) {
		g_free(codec->sites[i].layout.fetches);
		g_free(codec->sites[i].decoders);
	}
	g_free(codec->sites);
	g_string_chunk_free(codec->strings);
	g_free(codec->point);
	g_clear_pointer(&codec->target, target_unref);
	plan_unref(codec->plan);
}

void codec_unref(struct codec *codec)
{
	g_atomic_rc_box_release_full(codec, (GDestroyNotify)codec_clear);
}
