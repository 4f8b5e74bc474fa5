# The end-to-end suite on other architectures, and the check against musl; see docs/platforms.md.

MACHINES := arm64 ppc64le
TRIPLE_arm64 := aarch64-linux-gnu
TRIPLE_ppc64le := powerpc64le-linux-gnu
# What each machine's guest lacks. A test that `# needs:` one of these is not selected for it.
WITHOUT_arm64 := x86 tools rust sanitizers
WITHOUT_ppc64le := $(WITHOUT_arm64) btf copy-relocations clang-locations

CROSS_CORE := $(addprefix tests/e2e/,both/machine.sh both/unwind.sh guest/machine_kernel.sh guest/unwind_kernel.sh)

PACKAGES += $(if $(filter test% lint%,$(or $(OTHER_GOALS),test)),musl-dev qemu-system-arm qemu-system-ppc \
	$(foreach machine,$(MACHINES),g++-$(TRIPLE_$(machine))))

.PHONY: $(MACHINES:%=test-%) test-cross-core lint-musl

$(MACHINES:%=test-%): test-%: | $(AFTER_DEPS)
	@sysroot=$$(tests/guest/sysroot $*) && \
	$(MAKE) $(PARALLEL) all $(if $(filter %/differential.sh,$(TESTS)),$(O)/$*/differential) \
		CROSS_COMPILE=$(TRIPLE_$*)- SYSROOT="$$sysroot" O=$(O)/$* && \
	O='$(O)/$*' CASE='$(CASE)' KERNELS=$* WHERE=guest WITHOUT='$(strip $(WITHOUT_$*) $(WITHOUT))' \
		tests/guest/cross $(TRIPLE_$*) "$$sysroot" tests/run $(or $(ONLY),$(call find,tests/e2e,*.sh))

test-cross-core: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) --keep-going $(MACHINES:%=test-%) ONLY='$(CROSS_CORE)' WITHOUT=kernel-dwarf

# musl's headers stand in for glibc's, and only the other libraries' are let in beside them.
MUSL := $(O)/musl
MUSL_LINKS := linux asm-generic x86_64-linux-gnu/asm elfutils libelf.h gelf.h dwarf.h bpf traceevent \
	libiberty lzma lzma.h

lint: lint-musl

lint-musl: | $(AFTER_DEPS)
	@mkdir -p $(MUSL) && ln -sf $(MUSL_LINKS:%=/usr/include/%) $(MUSL)
	$(Q)gcc -fsyntax-only -nostdinc -isystem /usr/include/x86_64-linux-musl -isystem $(MUSL) \
		-isystem "$$(gcc -print-file-name=include)" $(LANGUAGE) $(SYSCALL_LISTS) -Werror $(SOURCES)
