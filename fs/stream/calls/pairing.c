/* A hash table of open calls in bounded memory, which gives up the oldest first. */
#include "fs/stream/calls/pairing.h"

#include "fs/system/process.h"

#define BUCKET_BITS 12
#define MOST_MEMORY ((size_t)16 << 20)
#define LEAST_CAPACITY 128

struct pairing *pairing_new(bool ends_are_filtered)
{
	struct pairing *pairing = g_new0(struct pairing, 1);

	pairing->buckets = g_new0(struct open_call *, 1 << BUCKET_BITS);
	pairing->ends_are_filtered = ends_are_filtered;
	pairing->blind_from = UINT64_MAX;
	return pairing;
}

/* Where the call with this key is linked, or would be. */
static struct open_call **find(const struct pairing *pairing, const struct call_key *key)
{
	uint64_t hash = (key->thread * 31 + key->frame + key->function) * 0x9e3779b97f4a7c15;
	struct open_call **link = &pairing->buckets[hash >> (64 - BUCKET_BITS)];

	while (*link && ((*link)->key.frame != key->frame || (*link)->key.thread != key->thread ||
			 (*link)->key.function != key->function))
		link = &(*link)->next;
	return link;
}

static struct open_call *close_call(struct pairing *pairing, struct open_call **link)
{
	struct open_call *call = *link;

	*link = call->next;
	g_queue_unlink(&pairing->by_age, &call->age);
	pairing->memory -= sizeof(*call) + call->capacity;
	call->next = pairing->unused;
	pairing->unused = call;
	return call;
}

static void give_up(struct pairing *pairing, const struct call_key *key)
{
	struct open_call **link = find(pairing, key);

	if (*link) {
		close_call(pairing, link);
		pairing->unpaired += !pairing->ends_are_filtered;
	}
}

static void give_up_oldest(struct pairing *pairing)
{
	const struct open_call *oldest = pairing->by_age.head->data;

	give_up(pairing, &oldest->key);
}

void pairing_resume(struct pairing *pairing)
{
	while (pairing->by_age.length)
		give_up_oldest(pairing);
	pairing->blind_from = UINT64_MAX;
}

void pairing_suspend(struct pairing *pairing, uint64_t time)
{
	pairing->blind_from = MIN(time, pairing->blind_from);
}

void pairing_free(struct pairing *pairing)
{
	pairing_resume(pairing);
	for (struct open_call *call; (call = pairing->unused); g_free(call))
		pairing->unused = call->next;
	g_free(pairing->buckets);
	g_free(pairing);
}

static bool read_key(const struct hit *hit, const struct record *record, struct call_key *key)
{
	const struct record_layout *layout = &hit->site->record;

	*key = (struct call_key){.function = hit->site->function};
	/* In the kernel, a frame's address tells the thread, whose id changes during execve. */
	if (hit->site->event_layout->plan->kind != PLAN_KERNEL)
		key->thread = record->tid;
	return (!layout->thread.size || record_get(&layout->thread, hit->values, &key->thread)) &&
	       record_get(&layout->frame, hit->values, &key->frame);
}

static struct open_call *allocate(struct pairing *pairing, size_t size)
{
	struct open_call *call = pairing->unused;

	if (call)
		pairing->unused = call->next;
	if (!call || call->capacity < size) {
		size = MAX(size, LEAST_CAPACITY);
		call = g_realloc(call, sizeof(*call) + size);
		call->capacity = size;
	}
	pairing->memory += sizeof(*call) + call->capacity;
	return call;
}

void pairing_begin(struct pairing *pairing, const struct hit *hit, const struct record *record)
{
	struct call_key key;

	if (record->time >= pairing->blind_from || !read_key(hit, record, &key))
		return;
	if (record->time < pairing->blind_until) {
		pairing->halves_lost++;
		return;
	}

	/* A frame holds one call at a time: an earlier one was left by longjmp or an exception. */
	give_up(pairing, &key);
	while (pairing->memory > MOST_MEMORY)
		give_up_oldest(pairing);

	size_t stack_size = record->kernel_frames ? strlen(record->stack) + 1 : 0;
	struct open_call *call = allocate(pairing, hit->size + stack_size);
	call->key = key;
	call->next = NULL;
	call->age = (GList){.data = call};
	call->time = record->time;
	call->local_tid = record->local_tid ?: (int32_t)record->tid;
	call->site = hit->site;
	call->size = hit->size;
	call->kernel_frames = record->kernel_frames;
	memcpy(call->data, hit->values, hit->size);
	if (stack_size)
		memcpy(call->data + hit->size, record->stack, stack_size);
	*find(pairing, &key) = call;
	g_queue_push_tail_link(&pairing->by_age, &call->age);
}

const struct open_call *pairing_end(struct pairing *pairing, const struct hit *hit,
				    const struct record *record)
{
	struct call_key key;

	if (record->time >= pairing->blind_from || !read_key(hit, record, &key))
		return NULL;

	struct open_call **link = find(pairing, &key);
	if (*link)
		return close_call(pairing, link);
	pairing->unpaired++;
	pairing->halves_lost += pairing->blind_until != 0;
	return NULL;
}

void pairing_lose(struct pairing *pairing, const struct record *loss)
{
	pairing->halves_lost += loss->lost + pairing->by_age.length;
	pairing->blind_until = MAX(pairing->blind_until, loss->lost_until);
	while (pairing->by_age.length)
		give_up_oldest(pairing);
}

uint64_t pairing_take_lost(struct pairing *pairing)
{
	uint64_t lost = (pairing->halves_lost + 1) / 2 - pairing->calls_reported_lost;

	pairing->calls_reported_lost += lost;
	return lost;
}

unsigned pairing_abandoned(const struct pairing *pairing)
{
	unsigned count = 0;

	for (const GList *age = pairing->by_age.head; age && !pairing->ends_are_filtered;
	     age = age->next) {
		const struct open_call *call = age->data;

		count += call->local_tid > 0 && thread_has_exited(call->local_tid);
	}
	return count;
}
