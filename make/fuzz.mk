FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/*.c)))
FUZZ_RUNS = $(addprefix fuzz-,$(FUZZ_TARGETS))

.PHONY: fuzz fuzzers $(FUZZ_RUNS)

fuzz: $(FUZZ_RUNS) ## Fuzz each parser for FUZZ_SECONDS; with -j, several at once

fuzzers: override BUILD := build-fuzz
fuzzers:
	@scripts/install-packages build fuzz
	@$(CONFIGURE) -DCMAKE_C_COMPILER=clang -DUNTURN_FUZZ=ON -DUNTURN_SANITIZE=address,undefined \
		-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link
	@cmake --build $(BUILD) --target $(addprefix fuzz_,$(FUZZ_TARGETS))

# What a run has learnt stays in its folder for the next, beside its log and any input that failed.
$(FUZZ_RUNS): fuzz-%: fuzzers
	@mkdir -p build-fuzz/runs/$*/corpus && cd build-fuzz/runs/$* && \
	if FUZZ_CORPUS=corpus ../../fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=60 corpus >log 2>&1; \
	then echo "$*: $$(tail -n 1 log)"; else tail -n 40 log; echo "$*: FAILED in $$PWD"; exit 1; fi
