# make              build $(O)/probefs; installs nothing
# make deps         install the Debian packages that the other goals need (as root)
# make demo         show real events from a small program (as root)
# make check        run the unit tests; needs no root
# make test         run every test (as root); docs/testing.md has ONLY=, CASE= and KERNELS=
# make fuzz         run libFuzzer on each parser; PARSERS= and FUZZ_SECONDS= narrow it
# make bench        measure probefs beside its peers (as root); see docs/performance.md
# make lint         clang-format, clang-tidy, shellcheck, flake8, mypy and the direction of includes
# make install      under $(DESTDIR)$(PREFIX); make uninstall takes it away again
# make dist         $(O)/probefs-VERSION.tar.gz
# make deb          $(O)/probefs_VERSION_ARCH.deb

O ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# Inlines across the files that every event passes through. LTO= builds without it.
LTO ?= -flto=auto
PER_EVENT := fs/engine/% fs/record/% fs/event/% fs/filter/% fs/summary/% fs/stream/%
# PCH=1 parses glib.h once, not once a file, which saves a quarter of a build. It also hides a missing
# #include and defeats ccache, so only `make check` and CI use it unasked.
precompiled = $(if $(PCH),$1/precompiled.h.gch)
use_precompiled = $(if $(and $(PCH),$(filter resolver/% fs/%,$<)),-include $1/precompiled.h)
precompile = mkdir -p $(@D) && echo '\#include <glib.h>' >$(@:.gch=) && $(CC) $(LANGUAGE) $1 -o $@ $(@:.gch=)
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifdef SYSROOT
# Debian's cross compilers would look in their own copy of the C library first.
override CC += --sysroot=$(abspath $(SYSROOT)) -isystem =/usr/include/$(CROSS_COMPILE:-=) -isystem =/usr/include
PKG_CONFIG ?= PKG_CONFIG_SYSROOT_DIR=$(abspath $(SYSROOT)) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(subst $() ,:,$(patsubst %,$(abspath $(SYSROOT))/usr/%/pkgconfig,lib/$(CROSS_COMPILE:-=) lib64 lib share)) pkg-config
endif
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config

BUILD_PACKAGES := gcc libc6-dev pkg-config fuse3 libfuse3-dev libdw-dev libelf-dev \
	libtraceevent-dev libbpf-dev libglib2.0-dev liblzma-dev libiberty-dev
TEST_PACKAGES := check g++ libc6-dev-i386 lib32gcc-12-dev clang lld mold llvm golang-go rustc binutils elfutils dwz debuginfod \
	binutils-gold systemtap-sdt-dev libc6-dbg linux-perf jq procps rsync \
	openssl libc++-14-dev libc++abi-14-dev qemu-system-x86 busybox-static cpio kmod xz-utils
FUZZ_PACKAGES := clang libclang-rt-dev
BENCH_PACKAGES := bpftrace libllvm14
# The tests unpack rsyslog, prometheus, PostgreSQL and Redis, since installing them would start their services.
TEST_PACKAGES += gdb git python3 tmux tree less bash-completion groff-base systemd \
	libestr0 libfastjson4 liblognorm5 \
	libpq5 libicu72 libxml2 libldap-2.5-0 libgssapi-krb5-2 libreadline8 tzdata \
	libatomic1 libjemalloc2 liblzf1
DEB_PACKAGES := build-essential debhelper
LINT_PACKAGES := clang-format clang-tidy shellcheck flake8 mypy
LIBRARIES := fuse3 libdw libelf libtraceevent libbpf glib-2.0 liblzma

find = $(sort $(shell find $(wildcard $1) -type f -name '$2'))
SOURCES := $(call find,arch resolver fs,*.c)
OBJECTS := $(SOURCES:%.c=$(O)/%.o)

# pkg-config is asked on first use, which is after `deps` has installed it.
once = $(eval $1 := $2)$($1)
LIBRARY_CFLAGS = $(call once,LIBRARY_CFLAGS,$$(patsubst -I%,-isystem %,$$(shell $$(PKG_CONFIG) --cflags $(LIBRARIES))))
LIBRARY_LIBS = $(call once,LIBRARY_LIBS,$$(shell $$(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm)
# The oldest interfaces that will do. A newer GLib would deprecate functions that have no successor there.
LIBRARY_VERSIONS := -DFUSE_USE_VERSION=35 -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
LANGUAGE = -std=gnu11 -D_GNU_SOURCE $(LIBRARY_VERSIONS) -I. $(LIBRARY_CFLAGS) $(CPPFLAGS) \
	-Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
Q := $(if $(V),,@)

.PHONY: all deps demo check test test-listing test-safety test-boot fuzz bench test-programs lint lint-format lint-tidy lint-shell clean
.PHONY: lint-includes lint-python install uninstall dist deb
.DELETE_ON_ERROR:
.SECONDARY:

all: $(O)/probefs

$(O)/probefs: $(OBJECTS)
	@echo "LD $@"
	$(Q)$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

$(O)/%.o: %.c | $(AFTER_DEPS) $(call precompiled,$(O))
	@mkdir -p $(@D) && echo "CC $@"
	$(Q)$(CC) $(LANGUAGE) $(CFLAGS) $(if $(filter $(PER_EVENT),$<),$(LTO)) $(call use_precompiled,$(O)) \
		-MMD -MP -c -o $@ $<

# C cannot list macros. With __i386__, the headers of x86 give the calls of its 32-bit programs.
syscalls = $(shell $(CC) $(CPPFLAGS) $1 -dM -E -include asm/unistd.h - </dev/null | \
	sed -En '/_(syscalls|arch_specific_syscall) /d; s/^.define __NR_([a-z0-9_]+) (.*)/SYSCALL(\1,\2)/p' | sort)
SYSCALL_LISTS = -DNATIVE_SYSCALLS='$(call syscalls)' -DI386_SYSCALLS='$(call syscalls,-D__i386__)'
%/syscall_names.o %/syscall_names.ok: private LANGUAGE += $(SYSCALL_LISTS)

$(O)/precompiled.h.gch: | $(AFTER_DEPS)
	$(Q)$(call precompile,$(CFLAGS))

clean:
	rm -rf $(O)

# Beside goals that test nothing, `deps` leaves out the test suite's compilers and emulator.
OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
PACKAGES := $(BUILD_PACKAGES) \
	$(if $(filter-out all demo install dist,$(or $(OTHER_GOALS),test)),$(DEB_PACKAGES)) \
	$(if $(filter-out all demo install dist deb,$(or $(OTHER_GOALS),test)),$(TEST_PACKAGES)) \
	$(if $(filter fuzz test%,$(or $(OTHER_GOALS),test)),$(FUZZ_PACKAGES)) \
	$(if $(filter bench,$(OTHER_GOALS)),$(BENCH_PACKAGES)) \
	$(if $(filter lint%,$(or $(OTHER_GOALS),lint)),$(LINT_PACKAGES))

deps:
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-upgrade --no-install-recommends $(strip $(PACKAGES))

demo: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all $(O)/shop
	@contrib/demo/run $(O)/probefs $(O)/shop

$(O)/shop: contrib/demo/shop.c
	@mkdir -p $(@D) && echo "CC $@"
	$(Q)$(CC) -O2 -g -o $@ $<

# Installing and packaging

VERSION := $(shell sed -n 's/.*PROBEFS_VERSION "\(.*\)"/\1/p' fs/version.h)
DIST := probefs-$(VERSION)
TOOLS := $(wildcard contrib/tools/probefs-*)
PAGES := $(wildcard docs/*.md)
ROOT = $(DESTDIR)$(PREFIX)

install: all
	install -D -t '$(ROOT)/sbin' $(O)/probefs $(TOOLS)
	install -D -m 644 -t '$(ROOT)/lib/systemd/system' contrib/systemd/probe.mount
	install -D -m 644 -t '$(ROOT)/share/probefs' contrib/bash/completion.bash
	install -D -m 644 -t '$(ROOT)/share/man/man8' docs/probefs.8
	install -D -m 644 -t '$(ROOT)/share/doc/probefs' $(PAGES)

uninstall:
	rm -f $(foreach file,probefs $(notdir $(TOOLS)),'$(ROOT)/sbin/$(file)')
	rm -f '$(ROOT)/lib/systemd/system/probe.mount' '$(ROOT)/share/man/man8/probefs.8'
	rm -rf '$(ROOT)/share/doc/probefs' '$(ROOT)/share/probefs'

dist:
	@mkdir -p $(O) && echo "TAR $(O)/$(DIST).tar.gz"
	$(Q)tar -czf $(O)/$(DIST).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform='s,^,$(DIST)/,S' Makefile README.md LICENSE arch contrib docs fs resolver tests \
		.ci .clang-format .clang-tidy .gitignore .shellcheckrc

# Debian's tools want debian/ at the top, so the package is built in a copy made from the tarball.
deb: dist | $(AFTER_DEPS)
	rm -rf $(O)/deb && mkdir $(O)/deb && tar -xzf $(O)/$(DIST).tar.gz -C $(O)/deb
	cd $(O)/deb/$(DIST) && cp -r contrib/debian . && cp LICENSE debian/copyright && \
		sed "s/@VERSION@/$(VERSION)/; s/@DATE@/$$(date -R)/" debian/changelog.in >debian/changelog && \
		env -u MAKEFLAGS -u O dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv $(O)/deb/*.deb $(O)

# Tests

SUITES := $(call find,tests/unit,*_test.c)
TESTS := $(or $(ONLY),$(filter-out $(EXCEPT),$(SUITES) tests/fuzz/fuzz.c $(call find,tests/e2e,*.sh)))
UNIT_SOURCES := $(call find,tests/unit,*.c)
SANITIZED := $(O)/sanitized
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# The product without its main(), and what the suites share.
ARCHIVED := $(patsubst %.c,$(SANITIZED)/%.o,$(filter-out fs/daemon/main.c %_test.c,$(SOURCES) $(UNIT_SOURCES)))

check: | $(AFTER_DEPS)
	@PCH=$${PCH-1} $(MAKE) --no-print-directory test ONLY='$(or $(ONLY),$(SUITES))'

test: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) test-programs
	@O='$(O)' CASE='$(CASE)' KERNELS='$(KERNELS)' WHERE='$(WHERE)' CC='$(CC)' PARSERS='$(PARSERS)' \
		tests/run $(TESTS)

test-listing:
	@SAMPLE=$${SAMPLE:-200} $(MAKE) --no-print-directory test ONLY=tests/e2e/guest/listing.sh

test-safety:
	@FULL=1 $(MAKE) --no-print-directory test WHERE=guest \
		ONLY='$(wildcard $(patsubst %,tests/e2e/*/%*.sh,safety soak parsers long_strings))'

test-boot: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all
	@O='$(O)' KERNELS='$(KERNELS)' tests/boot/run

test-programs: $(patsubst %.c,$(SANITIZED)/%,$(filter %_test.c,$(TESTS))) $(if $(filter %.sh,$(TESTS)),all)
	@:

$(SANITIZED)/%.o: %.c | $(AFTER_DEPS) $(call precompiled,$(SANITIZED))
	@mkdir -p $(@D) && echo "CC $@"
	$(Q)$(CC) $(LANGUAGE) $(SANITIZE) $(call use_precompiled,$(SANITIZED)) -MMD -MP -c -o $@ $<

$(SANITIZED)/precompiled.h.gch: | $(AFTER_DEPS)
	$(Q)$(call precompile,$(SANITIZE))

$(SANITIZED)/probefs.a: $(ARCHIVED)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(SANITIZED)/%_test: $(SANITIZED)/%_test.o $(SANITIZED)/probefs.a
	@echo "LD $@"
	$(Q)$(CC) $(SANITIZE) -o $@ $^ $(LIBRARY_LIBS) $$(pkg-config --libs check)

# The daemon under each sanitizer, for the soak test.
$(SANITIZED)/probefs: $(SOURCES:%.c=$(SANITIZED)/%.o)
	@echo "LD $@"
	$(Q)$(CC) $(SANITIZE) -o $@ $^ $(LIBRARY_LIBS)

RACED := $(O)/raced
RACE := -O1 -g -fsanitize=thread
RACE_SOURCES := $(SOURCES) tests/race/glib.c
RACE_WRAPPED = $(shell sed -n 's/^WRAP.[a-z]*, \([a-z_]*\),.*/-Wl,--wrap=\1/p' tests/race/glib.c)

$(RACED)/%.o: %.c | $(AFTER_DEPS) $(call precompiled,$(RACED))
	@mkdir -p $(@D) && echo "CC $@"
	$(Q)$(CC) $(LANGUAGE) $(RACE) $(call use_precompiled,$(RACED)) -MMD -MP -c -o $@ $<

$(RACED)/precompiled.h.gch: | $(AFTER_DEPS)
	$(Q)$(call precompile,$(RACE))

$(RACED)/probefs: $(RACE_SOURCES:%.c=$(RACED)/%.o)
	@echo "LD $@"
	$(Q)$(CC) -fsanitize=thread $(RACE_WRAPPED) -o $@ $^ $(LIBRARY_LIBS)

test-programs: $(if $(filter %/soak.sh,$(TESTS)),$(SANITIZED)/probefs $(RACED)/probefs)

# Runs compiled formulas and filters in the kernel. From an archive, only what it calls is linked.
DIFFERENTIAL_SOURCES := $(call find,tests/differential,*.c)

$(O)/probefs.a: $(OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(O)/differential: $(DIFFERENTIAL_SOURCES:%.c=$(O)/%.o) $(O)/probefs.a
	@echo "LD $@"
	$(Q)$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS) $(LDLIBS)

test-programs: $(if $(filter %/differential.sh,$(TESTS)),$(O)/differential)

include tests/guest/cross.mk

# Fuzzing

FUZZED := $(O)/fuzzed
PARSERS ?= unwind names args operands filter scope index flame span path answers
FUZZ_SECONDS ?= 60
FUZZ_SOURCES := $(filter-out fs/daemon/main.c,$(SOURCES)) tests/fuzz/fuzz.c tests/unit/hostile.c \
	tests/unit/hostile_code.c tests/unit/hostile_settings.c tests/unit/answers.c tests/unit/picture.c tests/unit/sample.c

$(FUZZED)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D) && echo "CC $@"
	$(Q)clang $(LANGUAGE) -w $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZED)/fuzz: $(FUZZ_SOURCES:%.c=$(FUZZED)/%.o)
	@echo "LD $@"
	$(Q)clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

# For the brief runs of `make test`. Only the parsers' own files are compiled again, to tell libFuzzer
# what it has covered. The rest comes from the unit suites' archive, which has the same sanitizers.
PARSER_WORDS := unwind/ frames name args operand filter scope index remote demangle flame folded print top plans point_path
BRIEF_SOURCES := tests/fuzz/fuzz.c $(sort $(foreach word,$(PARSER_WORDS), \
	$(foreach source,$(SOURCES),$(if $(findstring $(word),$(source)),$(source)))))

$(FUZZED)/brief: $(BRIEF_SOURCES:%.c=$(FUZZED)/%.o) $(SANITIZED)/probefs.a
	@echo "LD $@"
	$(Q)clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

test-programs: $(if $(filter %/fuzz.c,$(TESTS)),$(FUZZED)/brief)

fuzz: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) $(FUZZED)/fuzz
	$(Q)set -e; for parser in $(PARSERS); do mkdir -p $(FUZZED)/corpus/$$parser; \
		PARSER=$$parser G_SLICE=always-malloc $(FUZZED)/fuzz -max_total_time=$(FUZZ_SECONDS) \
		-timeout=10 -artifact_prefix=$(FUZZED)/ $(FUZZED)/corpus/$$parser; done

bench: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) all
	@O='$(O)' ROWS='$(ROWS)' KERNELS='$(KERNELS)' tests/bench/run

# Linters. Fixtures are written to provoke compilers, so clang-tidy leaves them alone.

C_FILES = $(call find,arch resolver fs tests contrib,*.[ch])
SCRIPTS = $(sort $(call find,tests contrib,*sh) $(shell grep -rlI '^.!/.*bash' .ci tests contrib))

lint: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) --keep-going --output-sync lint-includes lint-format lint-shell lint-python lint-tidy

lint-includes:
	$(Q)tests/includes

lint-format:
	$(Q)clang-format --dry-run --Werror $(or $(filter %.c %.h,$(ONLY)),$(C_FILES))

lint-shell:
	$(Q)shellcheck $(SCRIPTS)

lint-python:
	$(Q)flake8 --max-line-length=120 $(TOOLS) $(wildcard tests/lib/*.py)
	$(Q)mypy --strict --python-version=3.9 --scripts-are-modules --no-error-summary --cache-dir=$(O)/mypy $(TOOLS)

lint-tidy: $(patsubst %.c,$(O)/tidy/%.ok,$(filter %.c,$(or $(ONLY),$(SOURCES) $(UNIT_SOURCES) $(DIFFERENTIAL_SOURCES))))

$(O)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D) && echo "TIDY $<"
	$(Q)clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics -Wp,-dependency-file,$(@:.ok=.d),-MT,$@,-MP
	@touch $@

-include $(foreach dir,$(O) $(SANITIZED) $(RACED) $(FUZZED) $(O)/tidy,$(patsubst %.c,$(dir)/%.d,$(SOURCES) $(UNIT_SOURCES) $(DIFFERENTIAL_SOURCES) tests/fuzz/fuzz.c))
