#include "fs/engine/unwind/copies.h"

#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#define RING_SIZE ((size_t)16 << 20)

/*
 * Beyond these the ring is left to fill, and stacks are cut. A hit with a copy is a key of its own
 * to a summary, so more of them would overflow the ring of keys, and be lost altogether.
 */
#define MOST_WAITING 16384
#define MOST_WAITING_BYTES ((size_t)256 << 20)

/* Frames are asked for at once, unless they are a span's start's. */
#define MOST_KEPT_BYTES ((size_t)32 << 20)
#define BYTES_TO_KEEP_ONE 96 /* in the heap, the queue and the table */

struct stack_copies {
	struct ring ring;
	int epoll;
	int bell;
	GThread *reader;
	GHashTable *partial; /* the reader's: struct hit_copy that lack their walks, by id */

	GMutex lock; /* guards the rest */
	GCond has_changed;
	uint64_t read_until; /* in the ring */
	GQueue waiting;	     /* struct hit_copy, oldest first */
	size_t waiting_bytes;
	GQueue kept; /* struct outer_frames, oldest first */
	GHashTable *kept_by_id;
	size_t kept_bytes;
	bool is_stopping;
};

#define HOLD_COPIES(copies) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(copies)->lock)

static void hit_copy_free(struct hit_copy *copy)
{
	g_ptr_array_unref(copy->stack.pieces);
	g_free(copy->stack.registers);
	g_free(copy);
}

static struct hit_copy *partial_copy(struct stack_copies *copies, uint64_t id)
{
	struct hit_copy *copy = g_hash_table_lookup(copies->partial, &id);

	if (copy)
		return copy;
	copy = g_new0(struct hit_copy, 1);
	copy->walk.header.copy = id;
	copy->stack.pieces = g_ptr_array_new_with_free_func(g_free);
	copy->bytes = sizeof(*copy);
	g_hash_table_insert(copies->partial, &copy->walk.header.copy, copy);
	return copy;
}

static struct stack_piece *piece_new(const struct piece_header *header, size_t size)
{
	struct stack_piece *piece = g_malloc(sizeof(*piece) + size);

	*piece = (struct stack_piece){header->address, size};
	memcpy(piece->bytes, header + 1, size);
	return piece;
}

static void enqueue(struct stack_copies *copies, struct hit_copy *copy)
{
	HOLD_COPIES(copies);

	while (!copies->is_stopping && (copies->waiting.length >= MOST_WAITING ||
					copies->waiting_bytes >= MOST_WAITING_BYTES))
		g_cond_wait(&copies->has_changed, &copies->lock);
	g_queue_push_tail(&copies->waiting, copy);
	copies->waiting_bytes += copy->bytes;
	g_cond_broadcast(&copies->has_changed);
}

static void take_piece(struct stack_copies *copies, const struct piece_header *header, size_t size,
		       uint64_t end)
{
	struct hit_copy *copy = partial_copy(copies, header->copy);

	copy->position = end;
	copy->bytes += size;
	if (header->address == PIECE_OF_WALK) {
		g_hash_table_steal(copies->partial, &header->copy);
		memcpy(&copy->walk, header, MIN(size, sizeof(copy->walk)));
		enqueue(copies, copy);
	} else if (header->address == PIECE_OF_REGISTERS) {
		g_free(copy->stack.registers);
		copy->stack.registers = piece_new(header, size - sizeof(*header));
	} else if (size > sizeof(*header)) {
		g_ptr_array_add(copy->stack.pieces, piece_new(header, size - sizeof(*header)));
	}
}

/* Its walk found the ring full. */
static gboolean is_abandoned(G_GNUC_UNUSED const uint64_t *id, const struct hit_copy *copy,
			     const struct ring *ring)
{
	return *ring->consumer - copy->position > ring->size;
}

/* Returns false once it is to stop. */
static bool read_ring(struct stack_copies *copies)
{
	const struct ring *ring = &copies->ring;
	uint64_t position = *ring->consumer, end = *ring->producer;

	for (uint32_t size; position < end && ring_record_size(ring, position, &size);) {
		const uint8_t *record = ring_record(ring, position);

		position += BPF_RINGBUF_HDR_SZ + ((size + 7) & ~7U);
		take_piece(copies, (const struct piece_header *)record, size, position);
		*ring->consumer = position;
	}
	g_hash_table_foreach_remove(copies->partial, (GHRFunc)is_abandoned, &copies->ring);

	HOLD_COPIES(copies);
	copies->read_until = position;
	g_cond_broadcast(&copies->has_changed);
	return !copies->is_stopping;
}

/* The kernel sends a wake-up only for the record at the consumer's position. */
static bool has_record(const struct ring *ring)
{
	uint32_t size;

	return *ring->consumer < *ring->producer && ring_record_size(ring, *ring->consumer, &size);
}

static gpointer run(gpointer data)
{
	struct stack_copies *copies = data;
	struct epoll_event ready;

	while (read_ring(copies))
		if (!has_record(&copies->ring))
			epoll_wait(copies->epoll, &ready, 1, -1);
	return NULL;
}

static bool listen_to(const struct stack_copies *copies, int descriptor)
{
	return epoll_ctl(copies->epoll, EPOLL_CTL_ADD, descriptor,
			 &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0;
}

static bool start(struct stack_copies *copies, GError **error)
{
	if (!ring_open(&copies->ring, "stack copies", RING_SIZE, error))
		return false;
	if ((copies->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    (copies->bell = eventfd(0, EFD_CLOEXEC)) < 0 || !listen_to(copies, copies->bell) ||
	    !listen_to(copies, copies->ring.map->descriptor))
		return refuse_from_kernel(error, errno, "wait for copies of stacks");
	copies->reader = g_thread_new(DAEMON_COMM, run, copies);
	return true;
}

struct stack_copies *stack_copies_new(GError **error)
{
	struct stack_copies *copies = g_new(struct stack_copies, 1);

	*copies = (struct stack_copies){
		.epoll = -1,
		.bell = -1,
		.partial = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
						 (GDestroyNotify)hit_copy_free),
		.kept_by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
	};
	g_mutex_init(&copies->lock);
	g_cond_init(&copies->has_changed);
	if (!start(copies, error))
		g_clear_pointer(&copies, stack_copies_free);
	return copies;
}

void stack_copies_stop(struct stack_copies *copies)
{
	HOLD_COPIES(copies);

	copies->is_stopping = true;
	g_cond_broadcast(&copies->has_changed);
	eventfd_write(copies->bell, 1);
}

void stack_copies_free(struct stack_copies *copies)
{
	if (copies->reader) {
		stack_copies_stop(copies);
		g_thread_join(copies->reader);
	}
	owned_close(&copies->epoll);
	owned_close(&copies->bell);
	ring_close(&copies->ring);
	g_hash_table_unref(copies->partial);
	g_queue_clear_full(&copies->waiting, (GDestroyNotify)hit_copy_free);
	g_hash_table_unref(copies->kept_by_id);
	g_queue_clear_full(&copies->kept, g_atomic_rc_box_release);
	g_cond_clear(&copies->has_changed);
	g_mutex_clear(&copies->lock);
	g_free(copies);
}

const struct ring *stack_copies_ring(const struct stack_copies *copies)
{
	return &copies->ring;
}

struct hit_copy *stack_copies_next(struct stack_copies *copies)
{
	HOLD_COPIES(copies);

	while (!copies->is_stopping && !copies->waiting.length)
		g_cond_wait(&copies->has_changed, &copies->lock);
	return copies->is_stopping ? NULL : g_queue_peek_head(&copies->waiting);
}

static void keep(struct stack_copies *copies, struct outer_frames *frames)
{
	g_queue_push_tail(&copies->kept, frames);
	g_hash_table_replace(copies->kept_by_id, &frames->copy, frames);
	copies->kept_bytes += g_atomic_rc_box_get_size(frames) + BYTES_TO_KEEP_ONE;
	while (copies->kept_bytes > MOST_KEPT_BYTES) {
		struct outer_frames *oldest = g_queue_pop_head(&copies->kept);

		copies->kept_bytes -= g_atomic_rc_box_get_size(oldest) + BYTES_TO_KEEP_ONE;
		g_hash_table_remove(copies->kept_by_id, &oldest->copy);
		g_atomic_rc_box_release(oldest);
	}
}

void stack_copies_finish(struct stack_copies *copies, struct outer_frames *frames)
{
	HOLD_COPIES(copies);
	struct hit_copy *copy = g_queue_pop_head(&copies->waiting);

	copies->waiting_bytes -= copy->bytes;
	hit_copy_free(copy);
	keep(copies, frames);
	g_cond_broadcast(&copies->has_changed);
}

static bool are_finished_until(struct stack_copies *copies, uint64_t position)
{
	const struct hit_copy *oldest = g_queue_peek_head(&copies->waiting);

	return copies->read_until >= position && (!oldest || oldest->position > position);
}

struct outer_frames *stack_copies_frames(struct stack_copies *copies, uint64_t copy)
{
	HOLD_COPIES(copies);
	uint64_t sent_until = *copies->ring.producer;
	struct outer_frames *frames;

	while (!(frames = g_hash_table_lookup(copies->kept_by_id, &copy)) &&
	       !are_finished_until(copies, sent_until))
		g_cond_wait(&copies->has_changed, &copies->lock);
	return frames ? g_atomic_rc_box_acquire(frames) : NULL;
}
