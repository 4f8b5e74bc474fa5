#include "resolver/remote/message.h"

#include "resolver/remote/wire_plan.h"

void wire_request(struct wire *wire, struct request *request)
{
	wire_plain(wire, request->verb);
	wire_flag(wire, &request->is_on_kernel);
	wire_text(wire, &request->key);
	wire_text(wire, &request->name);
	wire_text(wire, &request->root);
	wire_text(wire, &request->function);
	wire_plain(wire, request->point);
	wire_text(wire, &request->args);
	wire_text(wire, &request->hidden);
	wire_plain(wire, request->side);
	wire_plain(wire, request->relation);
	wire_text(wire, &request->follow);
	wire_plain(wire, request->stamp);
	wire_plain(wire, request->window);
}

void wire_reply(struct wire *wire, struct reply *reply)
{
	wire_plain(wire, reply->code);
	wire_plain(wire, reply->stamp);
	wire_text(wire, &reply->text);
	wire_plan(wire, &reply->plan);
	wire_block(wire, &reply->block);
}

void request_clear(struct request *request)
{
	g_free(request->key);
	g_free(request->name);
	g_free(request->root);
	g_free(request->function);
	g_free(request->args);
	g_free(request->hidden);
	g_free(request->follow);
}

void reply_clear(struct reply *reply)
{
	g_clear_pointer(&reply->text, g_free);
	g_clear_pointer(&reply->plan, plan_unref);
	g_clear_pointer(&reply->block, g_bytes_unref);
}
