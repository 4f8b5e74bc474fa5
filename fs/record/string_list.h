/*
 * The bytes of a field of STYLE_STRINGS. Each string is a mark, its own bytes and a NUL. The last
 * lacks its NUL if it was cut.
 */
#pragma once

enum string_mark {
	STRING_IS_UNREAD, /* and so has no bytes */
	STRING_IS_READ,
};

#define EMPTY_STRING_BYTES 2
