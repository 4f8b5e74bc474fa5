/* Each request says all about its target, so a parser that was just restarted can answer it. */
#include "resolver/answer.h"

#include "resolver/common/file.h"
#include "resolver/common/name_list.h"
#include "resolver/remote/message.h"
#include "resolver/target/target_kind.h"

static struct target *find_target(struct resolver *resolver, const struct request *request,
				  int lent, GError **error)
{
	struct target *recent = resolver_recent(resolver, request->key);

	if (recent)
		return recent;
	if (request->is_on_kernel)
		return resolver_kernel(resolver, request->name, error);

	/* Opened afresh, so as to share neither the position nor a lease with the asker. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", lent);
	owned_fd file = file_open(path);

	if (file < 0) {
		errno = lent < 0 ? EMFILE : errno; /* there was no room to receive it */
		file_refuse(request->name, error);
		return NULL;
	}
	return resolver_program_as(resolver, request->key, file, request->name, request->root,
				   error);
}

static void list(struct target *target, const struct request *request, struct reply *reply,
		 GError **error)
{
	g_autoptr(GPtrArray) names = target_list(target, error);

	reply->stamp = target->stamp;
	if (names && reply->stamp != request->stamp)
		reply->block = names_block(names);
}

static void work(struct target *target, const struct request *request, struct reply *reply,
		 GError **error)
{
	const char *function = request->function;

	switch (request->verb) {
	case VERB_LIST:
		list(target, request, reply, error);
		break;
	case VERB_LOOKUP:
		target_lookup(target, function, error);
		break;
	case VERB_INFO:
		reply->text = target_info(target, function, error);
		break;
	case VERB_LINES:
		reply->text = target_lines(target, function, error);
		break;
	case VERB_RELATED:
		reply->text = target->ops->related(target, function, request->relation, error);
		break;
	case VERB_TYPE:
		reply->text = target_type(target, function, request->args, error);
		break;
	case VERB_PLAN:
		reply->plan =
			target->ops->plan(target, function, &request->point,
					  &(struct wanted_fields){request->args, request->hidden,
								  request->side, request->follow},
					  error);
		break;
	case VERB_TASK_VALUE:
		reply->plan = target->ops->task_value(target, request->args, error);
		break;
	case VERB_UNWIND_TABLE:
		reply->block = target->ops->unwind_table(target, error);
		break;
	case VERB_INLINE_TABLE:
		reply->block = target->ops->inline_table(target, request->window, error);
		break;
	case VERB_ADDRESS_TABLE:
		reply->block = target->ops->address_table(target, false, error);
		break;
	case VERB_FORGET:
		break;
	}
}

GBytes *resolver_answer(struct resolver *resolver, GBytes *question, int file, int root)
{
	__attribute__((cleanup(request_clear))) struct request request = {0};
	__attribute__((cleanup(reply_clear))) struct reply reply = {0};
	struct wire in = wire_reading(question);
	struct wire out = {.out = g_byte_array_new()};
	g_autoptr(GError) error = NULL;

	wire_request(&in, &request);
	file_lend_root(request.root, root);

	owned(target) target = NULL;
	if (request.verb == VERB_FORGET)
		resolver_forget_stacks(resolver);
	else if ((target = find_target(resolver, &request, file, &error)))
		work(target, &request, &reply, &error);
	file_lend_root(NULL, -1);
	if (error) {
		reply.code = error->code;
		g_free(reply.text);
		reply.text = g_strdup(error->message);
	}
	wire_reply(&out, &reply);
	return g_byte_array_free_to_bytes(out.out);
}
