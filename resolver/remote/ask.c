#include "resolver/remote/ask.h"

#include "resolver/common/file.h"
#include "resolver/common/name_list.h"
#include "resolver/remote/check.h"
#include "resolver/remote/delegate.h"
#include "resolver/target/target.h"

#include <fcntl.h>

#define owned_reply __attribute__((cleanup(reply_clear))) struct reply

struct exchange {
	struct question question;
	const struct target *target;
	const struct request *request;
	struct reply *reply;
};

static bool take(struct question *question, GBytes *answer)
{
	const struct exchange *exchange = (struct exchange *)question;
	struct wire wire = wire_reading(answer);

	reply_clear(exchange->reply);
	wire_reply(&wire, exchange->reply);
	return !wire.is_broken && !wire.left &&
	       reply_is_sound(exchange->reply, exchange->request, exchange->target);
}

static bool ask(struct target *target, struct request request, bool is_hurried, struct reply *reply,
		GError **error)
{
	struct delegate *delegate = target->options->delegate;
	owned_fd root = target->root ? open(target->root, O_PATH | O_CLOEXEC) : -1;

	/* A process that has ended has no root, and its program can be read all the same. */
	if (target->root && root < 0 && (errno == EMFILE || errno == ENFILE)) {
		file_refuse(target->root, error);
		return false;
	}

	struct wire wire = {.out = g_byte_array_new()};
	request.is_on_kernel = target->kernel;
	request.key = target->key;
	request.name = target->name;
	request.root = target->root;
	wire_request(&wire, &request);

	g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(wire.out);
	struct exchange exchange = {
		.question = {.bytes = bytes,
			     .file = target->file,
			     .root = root,
			     .subject = target->name ?: "the kernel",
			     .is_on_kernel = target->kernel,
			     .is_hurried = is_hurried,
			     .suits_any_parser = request.verb == VERB_UNWIND_TABLE,
			     .home = &target->home,
			     .take = take},
		.target = target,
		.request = &request,
		.reply = reply,
	};

	if (!delegate->ask(delegate, &exchange.question, error))
		return false;
	return !reply->code || refuse(error, (int)reply->code, "%s", reply->text);
}

static GPtrArray *known_listing(struct target *target, uint64_t *stamp)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);

	*stamp = target->stamp;
	return target->listing ? g_ptr_array_ref(target->listing) : NULL;
}

/* An unchanged listing comes as the same array, which tells that it may stay cached. */
static GPtrArray *list(struct target *target, GError **error)
{
	struct request request = {.verb = VERB_LIST};
	g_autoptr(GPtrArray) known = known_listing(target, &request.stamp);
	owned_reply reply = {0};

	if (!ask(target, request, false, &reply, error))
		return NULL;
	if (known && reply.stamp == request.stamp)
		return g_steal_pointer(&known);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);
	g_clear_pointer(&target->listing, g_ptr_array_unref);
	target->listing = names_from_block(reply.block);
	target->stamp = reply.stamp;
	return g_ptr_array_ref(target->listing);
}

static bool lookup(struct target *target, const char *name, GError **error)
{
	struct request request = {.verb = VERB_LOOKUP, .function = (char *)name};
	owned_reply reply = {0};

	return ask(target, request, false, &reply, error);
}

static char *text(struct target *target, struct request request, GError **error)
{
	owned_reply reply = {0};

	return ask(target, request, false, &reply, error) ? g_steal_pointer(&reply.text) : NULL;
}

static char *info(struct target *target, const char *name, GError **error)
{
	return text(target, (struct request){.verb = VERB_INFO, .function = (char *)name}, error);
}

static char *lines(struct target *target, const char *name, GError **error)
{
	return text(target, (struct request){.verb = VERB_LINES, .function = (char *)name}, error);
}

static char *related(struct target *target, const char *name, enum relation relation,
		     GError **error)
{
	struct request request = {
		.verb = VERB_RELATED, .function = (char *)name, .relation = relation};

	return text(target, request, error);
}

static char *type(struct target *target, const char *name, const char *type_name, GError **error)
{
	struct request request = {
		.verb = VERB_TYPE, .function = (char *)name, .args = (char *)type_name};

	return text(target, request, error);
}

static struct plan *plan(struct target *target, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error)
{
	struct request request = {
		.verb = VERB_PLAN,
		.function = (char *)name,
		.point = *point,
		.args = (char *)wanted->args,
		.hidden = (char *)wanted->hidden,
		.side = wanted->side,
		.follow = (char *)wanted->follow,
	};
	owned_reply reply = {0};

	if (!ask(target, request, false, &reply, error) ||
	    (plan_shows_symbols(reply.plan) && !target_prepare_names(target, error)))
		return NULL;
	if (target->file >= 0 && (reply.plan->file = fcntl(target->file, F_DUPFD_CLOEXEC, 0)) < 0) {
		file_refuse(target->name, error);
		return NULL;
	}
	return g_steal_pointer(&reply.plan);
}

static GBytes *address_table(struct target *target, bool is_hurried, GError **error)
{
	owned_reply reply = {0};

	return ask(target, (struct request){.verb = VERB_ADDRESS_TABLE}, is_hurried, &reply, error)
		       ? g_steal_pointer(&reply.block)
		       : NULL;
}

static struct plan *task_value(struct target *target, const char *word, GError **error)
{
	struct request request = {.verb = VERB_TASK_VALUE, .args = (char *)word};
	owned_reply reply = {0};

	if (!ask(target, request, false, &reply, error) ||
	    (plan_shows_symbols(reply.plan) && !target_prepare_names(target, error)))
		return NULL;
	return g_steal_pointer(&reply.plan);
}

static GBytes *unwind_table(struct target *target, GError **error)
{
	owned_reply reply = {0};

	return ask(target, (struct request){.verb = VERB_UNWIND_TABLE}, true, &reply, error)
		       ? g_steal_pointer(&reply.block)
		       : NULL;
}

static GBytes *inline_table(struct target *target, uint64_t window, GError **error)
{
	struct request request = {.verb = VERB_INLINE_TABLE, .window = window};
	owned_reply reply = {0};

	return ask(target, request, true, &reply, error) ? g_steal_pointer(&reply.block) : NULL;
}

void remote_forget_stacks(const struct resolver_options *options)
{
	struct target none = {.options = options, .file = -1, .key = "", .name = "stacks"};
	owned_reply reply = {0};

	ask(&none, (struct request){.verb = VERB_FORGET}, true, &reply, NULL);
}

const struct target_ops remote_ops = {list,	    lookup,	   info,       lines,
				      plan,	    address_table, task_value, unwind_table,
				      inline_table, related,	   type};
