#include "fs/probe/notice.h"

#include "fs/probe/probe.h"
#include "fs/probe/pump.h"

bool notice_from_capture(void *data, const struct capture *capture, const char *text)
{
	struct tree *tree = data;
	HOLD(tree);

	for (unsigned i = 0; i < tree->probes->len; i++) {
		struct probe *probe = tree->probes->pdata[i];

		if (probe->attachment && probe->attachment->capture == capture) {
			stream_add_notice(&probe->stream, text);
			pump_announce(tree->pump, probe);
			return true;
		}
	}
	return false;
}
