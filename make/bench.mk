# Such as "small --rounds 31". `python3 bench/run.py --help` lists the sections.
BENCH ?=

.PHONY: bench

bench: all ## Measure speed, memory and size against shadow git
	@scripts/install-packages bench
	@$(PYTHON) bench/run.py --program $(BUILD)/unturn $(BENCH)
