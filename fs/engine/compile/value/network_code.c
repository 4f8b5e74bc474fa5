/*
 * Programs leave anything in a socket address's padding and behind its path. Such bytes must not be
 * recorded, since `by` and `match` would tell equal addresses apart by them.
 */
#include "fs/engine/compile/value/network_code.h"

#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/memory_code.h"

#include <netinet/in.h>
#include <sys/un.h>

#define SOURCE R8
#define LENGTH R9 /* as the program gives it, but no more than any family uses */

#define DESTINATION (-16) /* on the stack */
#define GIVEN_LENGTH work[1]

#define FAMILY_SIZE ((int)sizeof(sa_family_t))
#define PATH_REST (FAMILY_SIZE + 1) /* where the second byte of a path is */

_Static_assert(sizeof(struct sockaddr_un) == MOST_SOCKADDR_BYTES, "the longest that is recorded");

struct address_reader {
	struct code *code;
	const struct compilation *compilation;
	enum memory memory;
	struct label fault;
	struct label read; /* with the length in R0 */
};

static void load_destination(struct code *code, enum bpf_register to)
{
	emit_load(code, sizeof(uint64_t), to, R10, DESTINATION);
}

/* Its first bytes. Leaves in R1 where they are. */
static void read_bytes(const struct address_reader *reader, int size)
{
	struct code *code = reader->code;

	emit_branch_constant(code, BPF_JLT, LENGTH, size, reader->fault);
	load_destination(code, R1);
	emit_constant(code, R2, size);
	emit_move(code, R3, SOURCE);
	emit_read(code, reader->compilation, reader->memory, reader->fault);
	load_destination(code, R1);
}

static void finish(const struct address_reader *reader, int size)
{
	emit_constant(reader->code, R0, size);
	emit_jump(reader->code, reader->read);
}

/* The kernel also takes one that ends before its scope, as RFC 2133's did. */
static void emit_inet6(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label is_short = code_label(code), is_read = code_label(code);
	const int scope = offsetof(struct sockaddr_in6, sin6_scope_id);

	emit_branch_constant(code, BPF_JLT, LENGTH, sizeof(struct sockaddr_in6), is_short);
	read_bytes(reader, sizeof(struct sockaddr_in6));
	emit_jump(code, is_read);
	code_place(code, is_short);
	read_bytes(reader, scope);
	emit_store_constant(code, sizeof(uint32_t), R1, scope, 0);
	code_place(code, is_read);
	emit_store_constant(code, sizeof(uint32_t), R1,
			    offsetof(struct sockaddr_in6, sin6_flowinfo), 0);
	finish(reader, sizeof(struct sockaddr_in6));
}

static void read_rest_of_path(const struct address_reader *reader)
{
	struct code *code = reader->code;

	load_destination(code, R1);
	emit_address(code, R1, R1, PATH_REST);
	emit_address(code, R2, LENGTH, 1 - PATH_REST);
	emit_address(code, R3, SOURCE, PATH_REST);
	emit_read_string(code, reader->memory);
}

/* The helper for strings cannot wait for a page, so the last byte is read with one that can. */
static void read_path(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label is_read = code_label(code);

	if (read_can_wait(reader->compilation, reader->memory)) {
		read_rest_of_path(reader);
		emit_branch_constant(code, BPF_JSGE, R0, 0, is_read);
		emit_address(code, R1, R10, -1);
		emit_constant(code, R2, 1);
		emit_address(code, R3, SOURCE, -1);
		emit_alu(code, BPF_ADD, R3, LENGTH);
		emit_read(code, reader->compilation, reader->memory, reader->fault);
	}
	read_rest_of_path(reader);
	emit_branch_constant(code, BPF_JSLT, R0, 0, reader->fault);
	code_place(code, is_read);
}

/* Makes each NUL of the name an @, as /proc/net/unix does. It has no branch on the bytes. */
static void mark_nuls(struct code *code)
{
	const int32_t low_bits = 0x7f7f7f7f;

	_Static_assert('@' == 0x80 >> 1, "a NUL is found as its byte's top bit");
	load_destination(code, R1);
	for (int at = FAMILY_SIZE; at < MOST_SOCKADDR_BYTES; at += (int)sizeof(low_bits)) {
		emit_load(code, sizeof(low_bits), R0, R1, at);
		emit_move(code, R2, R0);
		emit_alu_constant(code, BPF_AND, R2, low_bits);
		emit_alu_constant(code, BPF_ADD, R2, low_bits);
		emit_alu(code, BPF_OR, R2, R0);
		emit_alu_constant(code, BPF_OR, R2, low_bits);
		emit_alu_constant(code, BPF_XOR, R2, -1);
		emit_alu_constant(code, BPF_LSH, R2, 32);
		emit_alu_constant(code, BPF_RSH, R2, 33);
		emit_alu(code, BPF_OR, R0, R2);
		emit_store(code, sizeof(low_bits), R1, at, R0);
	}
}

/* Every byte within the length is part of an abstract name. Goes on if it is none, or has none. */
static void emit_if_abstract(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label other = code_label(code);

	emit_load(code, 1, R2, R1, FAMILY_SIZE);
	emit_branch_constant(code, BPF_JNE, R2, 0, other);
	EMIT_GET(code, R2, GIVEN_LENGTH);
	emit_branch_constant(code, BPF_JGT, R2, MOST_SOCKADDR_BYTES, other);
	emit_move(code, R2, LENGTH);
	emit_move(code, R3, SOURCE);
	emit_read(code, reader->compilation, reader->memory, reader->fault);
	mark_nuls(code);
	emit_move(code, R0, LENGTH);
	emit_jump(code, reader->read);
	code_place(code, other);
}

/* An abstract name begins with a NUL. Without a length, no name at all is two of those. */
static void emit_unix(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label is_unnamed = code_label(code), is_short = code_label(code);
	struct label is_marked = code_label(code);

	emit_branch_constant(code, BPF_JLT, LENGTH, PATH_REST, is_unnamed);
	read_bytes(reader, PATH_REST);
	emit_if_abstract(reader);
	read_path(reader);
	load_destination(code, R1);
	emit_load(code, 1, R2, R1, FAMILY_SIZE);
	emit_branch_constant(code, BPF_JLE, R0, 1, is_short);
	emit_branch_constant(code, BPF_JNE, R2, 0, is_marked);
	emit_store_constant(code, 1, R1, FAMILY_SIZE, '@');
	code_place(code, is_marked);
	emit_alu_constant(code, BPF_ADD, R0, PATH_REST - 1);
	emit_jump(code, reader->read);
	code_place(code, is_short);
	emit_branch_constant(code, BPF_JEQ, R2, 0, is_unnamed);
	finish(reader, PATH_REST);
	code_place(code, is_unnamed);
	finish(reader, FAMILY_SIZE);
}

static void emit_by_family(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label inet = code_label(code), inet6 = code_label(code), local = code_label(code);

	read_bytes(reader, FAMILY_SIZE);
	emit_load(code, FAMILY_SIZE, R0, R1, 0);
	emit_branch_constant(code, BPF_JEQ, R0, AF_INET, inet);
	emit_branch_constant(code, BPF_JEQ, R0, AF_INET6, inet6);
	emit_branch_constant(code, BPF_JEQ, R0, AF_UNIX, local);
	finish(reader, FAMILY_SIZE);
	code_place(code, inet);
	read_bytes(reader, offsetof(struct sockaddr_in, sin_zero));
	finish(reader, offsetof(struct sockaddr_in, sin_zero));
	code_place(code, inet6);
	emit_inet6(reader);
	code_place(code, local);
	emit_unix(reader);
}

static void emit_ip(const struct address_reader *reader)
{
	struct code *code = reader->code;
	struct label is_long = code_label(code);

	emit_branch_constant(code, BPF_JEQ, LENGTH, IP6_BYTES, is_long);
	emit_branch_constant(code, BPF_JNE, LENGTH, sizeof(struct in_addr), reader->fault);
	read_bytes(reader, sizeof(struct in_addr));
	finish(reader, sizeof(struct in_addr));
	code_place(code, is_long);
	read_bytes(reader, IP6_BYTES);
	finish(reader, IP6_BYTES);
}

/* Through the scratch, after which the verifier has forgotten it, so that its paths meet. */
static void forget(struct code *code, enum bpf_register number)
{
	EMIT_SET(code, work[0], number);
	EMIT_GET(code, number, work[0]);
}

static void find_length(const struct address_reader *reader, const struct site *site,
			const struct field *field)
{
	struct code *code = reader->code;
	struct label is_bounded = code_label(code);

	emit_formula(code, reader->compilation, site, field->length, reader->fault);
	emit_branch_constant(code, BPF_JSLT, R0, 0, reader->fault);
	EMIT_SET(code, GIVEN_LENGTH, R0);
	emit_move(code, LENGTH, R0);
	emit_branch_constant(code, BPF_JLE, LENGTH, MOST_SOCKADDR_BYTES, is_bounded);
	emit_constant(code, LENGTH, MOST_SOCKADDR_BYTES);
	code_place(code, is_bounded);
	forget(code, LENGTH);
	emit_branch_constant(code, BPF_JGT, LENGTH, MOST_SOCKADDR_BYTES, reader->fault);
}

void emit_network_address(struct code *code, const struct compilation *compilation,
			  const struct site *site, const struct field *field, unsigned end,
			  struct label fault)
{
	struct address_reader reader = {code, compilation, memory_of_field(compilation, field),
					fault, code_label(code)};

	emit_guarded_formula(code, compilation, site, field->address, field->guards, fault);
	emit_move(code, SOURCE, R0);
	emit_wrap_address(code, compilation, reader.memory, SOURCE);
	find_length(&reader, site, field);
	EMIT_GET(code, R2, header.values_size);
	emit_branch_constant(code, BPF_JGT, R2, (int32_t)end, fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, R2);
	emit_store(code, sizeof(uint64_t), R10, DESTINATION, R1);
	if (field->style == STYLE_IP)
		emit_ip(&reader);
	else
		emit_by_family(&reader);
	code_place(code, reader.read);
	forget(code, R0);
	EMIT_GET(code, R1, header.values_size);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_branch_constant(code, BPF_JGT, R1, (int32_t)end, fault);
}
