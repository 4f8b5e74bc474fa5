#include "fs/probe/state/subscriber.h"

static struct subscriber *subscriber_of(struct reader *reader)
{
	return (struct subscriber *)((char *)reader - offsetof(struct subscriber, reader));
}

static struct read_request *parked_at(const struct subscriber *subscriber, unsigned index)
{
	return &g_array_index(subscriber->parked, struct read_request, index);
}

static void wake_once(struct waiter *waiter, const struct reading *reading)
{
	if (waiter->wake)
		waiter->wake(waiter->data, reading);
	*waiter = (struct waiter){0};
}

void subscriber_open(struct subscriber *subscriber, struct view *view, bool follows)
{
	*subscriber = (struct subscriber){
		.parked = g_array_new(FALSE, FALSE, sizeof(struct read_request)),
		.limit = NO_LIMIT,
	};
	reader_open(&subscriber->reader, view, follows);
}

void subscriber_close(struct subscriber *subscriber)
{
	for (unsigned i = 0; i < subscriber->parked->len; i++)
		wake_once(&parked_at(subscriber, i)->waiter, NULL);
	wake_once(&subscriber->poller, NULL);
	g_array_unref(subscriber->parked);
	reader_close(&subscriber->reader);
}

/*
 * `tail` reads as many bytes as the size promised, or to end-of-file if that was 0, before it
 * follows. Where the promise cannot be kept, it gets one end-of-file.
 */
static bool owes_end_of_file(const struct subscriber *subscriber)
{
	return subscriber->was_measured && (subscriber->was_empty || subscriber->reader.has_jumped);
}

bool subscriber_answer(struct subscriber *subscriber, const struct read_request *read,
		       bool has_ended)
{
	struct reader *reader = &subscriber->reader;
	struct reading reading;

	reader_read(reader, read->offset, read->size, subscriber->limit, &reading);
	subscriber->gave_data = reading.size;
	if (!reading.size && reader->follows && !has_ended && !owes_end_of_file(subscriber))
		return false;
	if (!reading.size)
		subscriber->was_measured = false;

	/* A caller who got all that it asked for has not seen the end of this pass. */
	if (!reading.size ||
	    (reading.size == read->size && cursor_position(&reader->cursor) >= subscriber->limit))
		subscriber->limit = NO_LIMIT;
	read->waiter.wake(read->waiter.data, &reading);
	return true;
}

bool subscriber_is_readable(const struct subscriber *subscriber, bool has_ended)
{
	return !subscriber->reader.follows || has_ended || reader_backlog(&subscriber->reader);
}

void subscriber_set_poller(struct subscriber *subscriber, struct waiter poller)
{
	wake_once(&subscriber->poller, NULL);
	subscriber->poller = poller;
}

static void wake(struct subscriber *subscriber, bool has_ended)
{
	static const struct reading no_bytes;

	while (subscriber->parked->len &&
	       subscriber_answer(subscriber, parked_at(subscriber, 0), has_ended))
		g_array_remove_index(subscriber->parked, 0);
	if (subscriber_is_readable(subscriber, has_ended))
		wake_once(&subscriber->poller, &no_bytes);
}

void subscribers_wake(struct journal *journal, bool has_ended)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++)
		for (GList *link = journal->views[encoding].readers.head; link; link = link->next)
			wake(subscriber_of(link->data), has_ended);
}

static bool cancel_read(struct subscriber *subscriber, const void *data)
{
	for (unsigned i = 0; i < subscriber->parked->len; i++) {
		if (parked_at(subscriber, i)->waiter.data == data) {
			g_array_remove_index(subscriber->parked, i);
			return true;
		}
	}
	return false;
}

bool subscribers_cancel_read(struct journal *journal, const void *data)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++)
		for (GList *link = journal->views[encoding].readers.head; link; link = link->next)
			if (cancel_read(subscriber_of(link->data), data))
				return true;
	return false;
}
