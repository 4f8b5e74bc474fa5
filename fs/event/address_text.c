#include "fs/event/address_text.h"

#include <arpa/inet.h>
#include <stdio.h>

#define IP_BITS 128
#define IP4_BITS 32

#define FAMILY(family) [family] = #family

/* Those of which only the name is shown. */
static const char *const families[] = {
	FAMILY(AF_UNSPEC),    FAMILY(AF_AX25),	     FAMILY(AF_IPX),	 FAMILY(AF_APPLETALK),
	FAMILY(AF_NETROM),    FAMILY(AF_BRIDGE),     FAMILY(AF_ATMPVC),	 FAMILY(AF_X25),
	FAMILY(AF_ROSE),      FAMILY(AF_KEY),	     FAMILY(AF_NETLINK), FAMILY(AF_PACKET),
	FAMILY(AF_ATMSVC),    FAMILY(AF_RDS),	     FAMILY(AF_PPPOX),	 FAMILY(AF_LLC),
	FAMILY(AF_IB),	      FAMILY(AF_MPLS),	     FAMILY(AF_CAN),	 FAMILY(AF_TIPC),
	FAMILY(AF_BLUETOOTH), FAMILY(AF_IUCV),	     FAMILY(AF_RXRPC),	 FAMILY(AF_ISDN),
	FAMILY(AF_PHONET),    FAMILY(AF_IEEE802154), FAMILY(AF_CAIF),	 FAMILY(AF_ALG),
	FAMILY(AF_NFC),	      FAMILY(AF_VSOCK),	     FAMILY(AF_KCM),	 FAMILY(AF_QIPCRTR),
	FAMILY(AF_SMC),	      FAMILY(AF_XDP),
};

/* Traced bytes need not be aligned. */
union socket_address {
	sa_family_t family;
	struct sockaddr_in inet;
	struct sockaddr_in6 inet6;
};

struct in6_addr ip_mapped(uint32_t address)
{
	return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address}};
}

static bool is_ip6(const struct field_value *value)
{
	return value->kind == FIELD_STRING && value->text.length == IP6_BYTES;
}

static struct in6_addr ip_of(const struct field_value *value)
{
	struct in6_addr address = ip_mapped((uint32_t)value->number);
	size_t length = value->kind == FIELD_STRING ? MIN(value->text.length, IP6_BYTES) : 0;

	if (length)
		memcpy(address.s6_addr + IP6_BYTES - length, value->text.bytes, length);
	return address;
}

static union socket_address socket_of(const struct field_value *value)
{
	union socket_address address = {.inet6 = {0}};

	memcpy(&address, value->text.bytes, MIN(value->text.length, sizeof(address)));
	return address;
}

/* inet_ntop does this with sprintf, which would take longer than the rest of the event. */
static char *put_ip4(char *out, uint32_t address)
{
	for (int shift = IP4_BITS - 8; shift >= 0; shift -= 8)
		out = print_literal(print_unsigned(out, ntohl(address) >> shift & 0xff), ".");
	return out - 1;
}

static char *put_ip6(char *out, struct in6_addr address)
{
	return out + strlen(inet_ntop(AF_INET6, &address, out, INET6_ADDRSTRLEN));
}

static char *put_family(char *out, sa_family_t family)
{
	if (family < G_N_ELEMENTS(families) && families[family])
		return stpcpy(out, families[family]);
	return print_unsigned(print_literal(out, "AF_"), family);
}

static char *put_socket(char *out, const union socket_address *address)
{
	if (address->family == AF_INET)
		return print_unsigned(
			print_literal(put_ip4(out, address->inet.sin_addr.s_addr), ":"),
			ntohs(address->inet.sin_port));
	if (address->family != AF_INET6)
		return put_family(out, address->family);
	out = put_ip6(print_literal(out, "["), address->inet6.sin6_addr);
	if (address->inet6.sin6_scope_id)
		out = print_unsigned(print_literal(out, "%"), address->inet6.sin6_scope_id);
	return out + sprintf(out, "]:%u", ntohs(address->inet6.sin6_port));
}

struct text address_text(const struct field_value *value, char buffer[INET_TEXT_SIZE])
{
	if (value->field->style == STYLE_IP) {
		struct in6_addr ip = ip_of(value);
		char *end = is_ip6(value) ? put_ip6(buffer, ip) : put_ip4(buffer, ip.s6_addr32[3]);

		return (struct text){buffer, end - buffer};
	}

	union socket_address address = socket_of(value);
	if (address.family == AF_UNIX && value->text.length >= sizeof(sa_family_t))
		return (struct text){value->text.bytes + sizeof(sa_family_t),
				     value->text.length - sizeof(sa_family_t)};
	return (struct text){buffer, put_socket(buffer, &address) - buffer};
}

/* Cuts SEPARATOR NUMBER off the end of the text, if it has that separator. */
static bool cut_number(char *text, char separator, uint64_t most, uint64_t *number)
{
	char *at = strrchr(text, separator);

	if (!at)
		return true;
	*at = '\0';
	return g_ascii_string_to_unsigned(at + 1, 10, 0, most, number, NULL);
}

bool ip_prefix_parse(const char *text, struct ip_prefix *prefix)
{
	g_autofree char *copy = g_strdup(text);
	bool is_short = !strchr(text, ':');
	uint64_t most = is_short ? IP4_BITS : IP_BITS, given = most;

	if (!cut_number(copy, '/', most, &given))
		return false;
	*prefix = (struct ip_prefix){ip_mapped(0), IP_BITS - most + given};
	return is_short ? inet_pton(AF_INET, copy, &prefix->address.s6_addr32[3]) == 1
			: inet_pton(AF_INET6, copy, &prefix->address) == 1;
}

bool ip_has_prefix(const struct in6_addr *address, const struct ip_prefix *prefix)
{
	unsigned whole = prefix->bits / 8, rest = prefix->bits % 8;

	return memcmp(address, &prefix->address, whole) == 0 &&
	       (!rest ||
		(address->s6_addr[whole] ^ prefix->address.s6_addr[whole]) >> (8 - rest) == 0);
}

G_GNUC_NO_INLINE bool field_value_is_in_network(const struct field_value *value,
						const struct ip_prefix *network)
{
	struct in6_addr address;

	if (field_has_style(value->field, STYLE_IP)) {
		address = ip_of(value);
		return ip_has_prefix(&address, network);
	}
	if (!field_has_style(value->field, STYLE_SOCKADDR))
		return false;

	union socket_address socket = socket_of(value);
	address = socket.family == AF_INET ? ip_mapped(socket.inet.sin_addr.s_addr)
					   : socket.inet6.sin6_addr;
	return (socket.family == AF_INET || socket.family == AF_INET6) &&
	       ip_has_prefix(&address, network);
}

static GString *recorded(const void *bytes, size_t size)
{
	return g_string_new_len(bytes, (gssize)size);
}

static GString *parse_family(const char *text)
{
	uint64_t number;

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		if (families[i] && g_ascii_strcasecmp(text, families[i]) == 0)
			return recorded(&(sa_family_t){i}, sizeof(sa_family_t));
	if (!g_ascii_string_to_unsigned(text + strlen("AF_"), 10, 0, UINT16_MAX, &number, NULL) ||
	    number == AF_UNIX || number == AF_INET || number == AF_INET6)
		return NULL;
	return recorded(&(sa_family_t){number}, sizeof(sa_family_t));
}

/* Without its brackets. */
static GString *parse_inet6(char *host, uint16_t port)
{
	struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	uint64_t scope = 0;

	if (!cut_number(host, '%', UINT32_MAX, &scope) ||
	    inet_pton(AF_INET6, host, &address.sin6_addr) != 1)
		return NULL;
	address.sin6_scope_id = scope;
	return recorded(&address, sizeof(address));
}

GString *sockaddr_parse(const char *text)
{
	g_autofree char *host = g_strdup(text);
	uint64_t port = 0;

	if (g_ascii_strncasecmp(text, "AF_", strlen("AF_")) == 0)
		return parse_family(text);
	if (!strchr(host, ':') || !cut_number(host, ':', UINT16_MAX, &port))
		return NULL;
	if (*host == '[' && g_str_has_suffix(host, "]")) {
		host[strlen(host) - 1] = '\0';
		return parse_inet6(host + 1, port);
	}

	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
	if (inet_pton(AF_INET, host, &address.sin_addr) != 1)
		return NULL;
	return recorded(&address, offsetof(struct sockaddr_in, sin_zero));
}

GString *sockaddr_of_path(struct text path)
{
	return g_string_append_len(recorded(&(sa_family_t){AF_UNIX}, sizeof(sa_family_t)),
				   path.bytes, (gssize)path.length);
}
