/* Network addresses, from what is recorded to text and back. */
#pragma once

#include "fs/event/field_style.h"
#include "fs/event/field_value.h"

#include <netinet/in.h>

/*
 * Of a value with STYLE_IP or STYLE_SOCKADDR. It lies in `buffer`, unless it is the name of a Unix
 * socket, which may hold any byte.
 */
struct text address_text(const struct field_value *value, char buffer[INET_TEXT_SIZE]);

/* A network, or a single address. One of 4 bytes is mapped, as in ::ffff:127.0.0.1. */
struct ip_prefix {
	struct in6_addr address;
	unsigned bits; /* up to 128 */
};

struct in6_addr ip_mapped(uint32_t address);

/* Reads ADDRESS or ADDRESS/BITS. */
bool ip_prefix_parse(const char *text, struct ip_prefix *prefix);

bool ip_has_prefix(const struct in6_addr *address, const struct ip_prefix *prefix);

/* Whether it is such an address, alone or with a port. */
bool field_value_is_in_network(const struct field_value *value, const struct ip_prefix *network);

/* What is recorded for an internet address with a port, or a family's name; else NULL. */
GString *sockaddr_parse(const char *text);

/* What is recorded for the Unix socket of that name. */
GString *sockaddr_of_path(struct text path);
