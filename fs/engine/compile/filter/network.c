#include "fs/engine/compile/filter/network.h"

#include "fs/engine/compile/filter/text.h"
#include "fs/event/field_style.h"

#define WORD_BITS 32
#define LAST_WORD 3 /* where a mapped address has its 4 bytes */

/* Jumps unless R1 is that word of an address in the network. */
static void emit_expect_word(struct code *code, const struct ip_prefix *network, int word,
			     struct label differs)
{
	int bits = CLAMP((int)network->bits - WORD_BITS * word, 0, WORD_BITS);
	uint32_t mask = htonl((uint32_t)(~UINT64_C(0) << (WORD_BITS - bits)));

	if (!bits)
		return;
	if (bits < WORD_BITS)
		emit_alu_constant(code, BPF_AND, R1, (int32_t)mask);
	emit_branch_wide(code, BPF_JNE, R1, network->address.s6_addr32[word] & mask, differs);
}

/* Of the 4 bytes in R1. */
static void emit_short_is_in(struct code *code, const struct ip_prefix *network,
			     struct outcomes outcomes)
{
	struct in6_addr nearest = ip_mapped(network->address.s6_addr32[LAST_WORD]);

	emit_expect_word(code, network, LAST_WORD, outcomes.no);
	emit_outcome(code, ip_has_prefix(&nearest, network), outcomes);
}

/* Of the 16 bytes at R9 + `offset`. */
static void emit_long_is_in(struct code *code, int offset, const struct ip_prefix *network,
			    struct outcomes outcomes)
{
	for (int word = 0; WORD_BITS * word < (int)network->bits; word++) {
		emit_load(code, sizeof(uint32_t), R1, R9, offset + word * (int)sizeof(uint32_t));
		emit_expect_word(code, network, word, outcomes.no);
	}
	emit_outcome(code, true, outcomes);
}

/* An address alone is told by its length, and a socket's by its family. */
static void emit_bytes_are_in(struct code *code, const struct side *side,
			      const struct ip_prefix *network, struct outcomes outcomes)
{
	bool is_socket = side->value.field->style == STYLE_SOCKADDR;
	struct outcomes if_short = outcomes;

	if_short.next = code_label(code);
	emit_text_address(code, side, R9);
	if (is_socket)
		emit_load(code, sizeof(sa_family_t), R8, R9, 0);
	else
		emit_text_length(code, side, R8);
	emit_branch_constant(code, BPF_JNE, R8, is_socket ? AF_INET : sizeof(struct in_addr),
			     if_short.next);
	emit_load(code, sizeof(uint32_t), R1, R9,
		  is_socket ? offsetof(struct sockaddr_in, sin_addr) : 0);
	emit_short_is_in(code, network, if_short);
	code_place(code, if_short.next);
	if (is_socket)
		emit_branch_constant(code, BPF_JNE, R8, AF_INET6, outcomes.no);
	emit_long_is_in(code, is_socket ? offsetof(struct sockaddr_in6, sin6_addr) : 0, network,
			outcomes);
}

void emit_is_in_network(struct code *code, const struct side *side, const struct ip_prefix *network,
			struct outcomes outcomes)
{
	if (!field_is_network_address(side->value.field)) {
		emit_outcome(code, false, outcomes);
	} else if (side->value.kind != FIELD_STRING) {
		emit_side_number(code, side, R1);
		emit_short_is_in(code, network, outcomes);
	} else {
		emit_bytes_are_in(code, side, network, outcomes);
	}
}
