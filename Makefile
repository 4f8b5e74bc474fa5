O ?= build
CFLAGS ?= -O2 -g
LIBRARIES := fuse3 libdw libelf libtraceevent libbpf glib-2.0 capstone
SOURCES := $(sort $(shell find arch resolver fs -name '*.c'))
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -DFUSE_USE_VERSION=35 -I. -Wall -Wextra \
	-Wstrict-prototypes -Wmissing-prototypes $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
LDLIBS := $(shell pkg-config --libs $(LIBRARIES)) -liberty -lm

$(O)/probefs: $(SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -c -o $@ $<

-include $(SOURCES:%.c=$(O)/%.d)
