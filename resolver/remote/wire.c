#include "resolver/remote/wire.h"

#include <string.h>

struct wire wire_reading(GBytes *bytes)
{
	struct wire wire = {.in = bytes};

	wire.next = g_bytes_get_data(bytes, &wire.left) ?: "";
	return wire;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size)
{
	if (!size)
		return;
	if (wire->out) {
		g_byte_array_append(wire->out, bytes, size);
	} else if (size > wire->left) {
		wire->is_broken = true;
		memset(bytes, 0, size);
	} else {
		memcpy(bytes, wire->next, size);
		wire->next += size;
		wire->left -= size;
	}
}

void wire_flag(struct wire *wire, bool *flag)
{
	uint8_t byte = *flag;

	wire_plain(wire, byte);
	wire->is_broken |= byte > 1;
	if (!wire->out)
		*flag = byte;
}

size_t wire_count(struct wire *wire, size_t count, size_t least)
{
	wire_plain(wire, count);
	wire->is_broken |= !wire->out && count > MIN(wire->left / least, G_MAXINT);
	return wire->is_broken ? 0 : count;
}

void wire_text(struct wire *wire, char **text)
{
	size_t size = wire_count(wire, wire->out && *text ? strlen(*text) + 1 : 0, 1);

	if (!wire->out)
		*text = size ? g_malloc0(size + 1) : NULL;
	wire_bytes(wire, *text, size);
}

void wire_block(struct wire *wire, GBytes **block)
{
	size_t size = wire_count(wire, *block ? g_bytes_get_size(*block) : 0, 1);

	if (wire->out && size) {
		g_byte_array_append(wire->out, g_bytes_get_data(*block, NULL), size);
	} else if (!wire->out) {
		*block = g_bytes_new_from_bytes(wire->in, g_bytes_get_size(wire->in) - wire->left,
						size);
		wire->next += size;
		wire->left -= size;
	}
}
