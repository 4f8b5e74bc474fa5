#include "fs/probe/subscription.h"

#include "fs/probe/life.h"
#include "fs/probe/state/announce.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/subscriber.h"
#include "fs/probe/state/timeline.h"

/* A probe's stream or its rate, or the timeline. */
struct feed {
	struct probe_set *set;
	struct probe *probe; /* or NULL */
	bool is_rate;
};

struct subscription {
	struct feed feed;
	struct subscriber subscriber; /* under the feed's lock */
};

#define HOLD_FEED(feed) HOLD_LOCK((feed).probe ? &(feed).probe->lock : &(feed).set->timeline->lock)

static struct journal *journal_of(struct feed feed)
{
	if (feed.is_rate)
		return &feed.probe->stream.rate->journal;
	return feed.probe ? &feed.probe->stream.journal : &feed.set->timeline->journal;
}

static bool has_ended(struct feed feed)
{
	return feed.probe ? !feed.probe->attachment : feed.set->timeline->has_ended;
}

static void catch_up(struct feed feed)
{
	if (!feed.probe)
		timeline_catch_up(feed.set->timeline);
	else if (!feed.is_rate)
		probe_catch_up(feed.probe);
}

static void ask_for_more(struct feed feed)
{
	if (feed.probe)
		probe_wake_pump(feed.probe);
	else
		wake_pump(feed.set);
}

static bool is_drain_due(struct feed feed)
{
	return record_clock() >= feed.set->last_drain + PUMP_INTERVAL;
}

static bool is_readable(const struct subscription *subscription)
{
	return subscriber_is_readable(&subscription->subscriber, has_ended(subscription->feed));
}

static struct subscription *subscribe(struct feed feed, enum encoding encoding, bool follows,
				      GError **error)
{
	HOLD_FEED(feed);

	if (!registry_add_reader(feed.set->registry, error))
		return NULL;
	if (!feed.probe && !feed.set->has_timeline)
		timeline_open(feed.set->timeline);
	if (feed.is_rate) {
		stream_open_rate(&feed.probe->stream);
		probe_announce(feed.probe);
	}
	catch_up(feed);

	struct subscription *subscription = g_new(struct subscription, 1);
	subscription->feed = feed;
	subscriber_open(&subscription->subscriber, &journal_of(feed)->views[encoding], follows);
	if (!feed.probe || feed.is_rate)
		reader_skip_to_end(&subscription->subscriber.reader);
	ask_for_more(feed);
	return subscription;
}

struct subscription *subscription_open(struct probe_set *set, struct probe *probe,
				       enum encoding encoding, bool follows, GError **error)
{
	return subscribe((struct feed){set, probe, false}, encoding, follows, error);
}

struct subscription *subscription_open_rate(struct probe *probe, GError **error)
{
	return subscribe((struct feed){probe->set, probe, true}, ENCODING_TEXT, true, error);
}

void subscription_close(struct subscription *subscription)
{
	struct feed feed = subscription->feed;
	HOLD_FEED(feed);

	subscriber_close(&subscription->subscriber);
	g_free(subscription);
	if (feed.is_rate) {
		stream_close_rate(&feed.probe->stream);
		probe_announce(feed.probe);
	} else if (feed.probe) {
		probe_shed_history(feed.probe);
	} else if (!journal_readers(journal_of(feed))) {
		timeline_close(feed.set->timeline);
	}
	registry_remove_reader(feed.set->registry);
}

/*
 * A reader's own output may be what is probed. So a waiting reader is served at the pump's pace,
 * and one pass over a log ends with what there was when it began.
 */
bool subscription_read(struct subscription *subscription, const struct read_request *read,
		       bool may_wait)
{
	struct subscriber *subscriber = &subscription->subscriber;
	const struct reader *reader = &subscriber->reader;
	struct feed feed = subscription->feed;
	HOLD_FEED(feed);

	if (!reader->follows &&
	    (subscriber->limit == NO_LIMIT || read->offset > reader->offset || !read->offset)) {
		catch_up(feed);
		subscriber->limit = chunk_log_end(&reader->view->lines);
	} else if (!may_wait && !is_readable(subscription) &&
		   (!subscriber->gave_data || is_drain_due(feed))) {
		catch_up(feed);
	}

	bool is_answered = subscriber_answer(subscriber, read, has_ended(feed));
	if (!is_answered && may_wait)
		g_array_append_vals(subscriber->parked, read, 1);
	if (reader->follows)
		ask_for_more(feed);
	return is_answered || may_wait;
}

bool subscription_poll(struct subscription *subscription, const struct waiter *poller)
{
	struct feed feed = subscription->feed;
	HOLD_FEED(feed);

	if (!is_readable(subscription) && is_drain_due(feed))
		catch_up(feed);
	if (poller)
		subscriber_set_poller(&subscription->subscriber, *poller);
	return is_readable(subscription);
}

void subscription_expect_seek(struct subscription *subscription, bool was_empty)
{
	struct subscriber *subscriber = &subscription->subscriber;
	HOLD_FEED(subscription->feed);

	subscriber->was_measured = true;
	subscriber->was_empty = was_empty;
	subscriber->limit = NO_LIMIT;
	reader_expect_seek(&subscriber->reader);
}

bool subscriptions_cancel_read(struct probe_set *set, struct probe *probe, const void *data)
{
	struct feed feed = {set, probe, false};
	HOLD_FEED(feed);

	return subscribers_cancel_read(journal_of(feed), data) ||
	       (probe && probe->stream.rate &&
		subscribers_cancel_read(&probe->stream.rate->journal, data));
}

void events_measure(struct probe_set *set, struct probe *probe, enum encoding encoding,
		    struct stat *about)
{
	struct feed feed = {set, probe, false};
	HOLD_FEED(feed);

	catch_up(feed);
	about->st_size = (off_t)view_update(&journal_of(feed)->views[encoding]);
	about->st_mtim = journal_of(feed)->modified;
}

void rate_measure(struct probe *probe, struct stat *about)
{
	HOLD(probe);
	struct rate *rate = probe->stream.rate;

	if (!rate)
		return;
	about->st_size = (off_t)view_update(&rate->journal.views[ENCODING_TEXT]);
	about->st_mtim = rate->journal.modified;
}

void events_clear(struct probe *probe)
{
	HOLD(probe);

	probe_catch_up(probe);
	journal_clear(&probe->stream.journal, true);
}
