/* The casts for what is in network byte order: ip, be16, be32 and sockaddr. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/field_builder.h"

/*
 * The value's type is resolved. Returns false if the cast does not fit, and sets the error only if
 * it has more to say.
 */
bool add_network_cast(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, GError **error);
