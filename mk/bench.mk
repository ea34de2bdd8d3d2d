# `make bench` times the runtime beside its peers; see docs/performance.md. It installs them under the build folder,
# unless BENCH_PYTHON names an interpreter that has bench/requirements.txt. BENCH_FLAGS=--help lists the options.
CORPUS ?= ../shared/corpus
BENCH_VENV := $(BUILD)/bench/venv

ifeq ($(BENCH_PYTHON),)
BENCH_PYTHON := $(BENCH_VENV)/bin/python
BENCH_READY := $(BENCH_VENV)/ready
endif

$(BENCH_VENV)/ready: bench/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -r $<
	@touch $@

# kernels.mk is read after this file, so its variables are used only within recipes.
$(BUILD)/bench/peak_%: bench/peak.c $(BUILD)/src/kernels/parallel.o $(BUILD)/src/kernels/staffing.o
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(call isa_flags,$*) $^ -lm -o $@

.PHONY: bench
bench: all $(BENCH_READY)
	@$(MAKE) --no-print-directory --silent $(ISAS:%=$(BUILD)/bench/peak_%)
	@REWRITE=$(abspath $(BUILD)/rewrite) PYTHONPATH=python $(BENCH_PYTHON) -B bench/main.py \
		--build $(BUILD) --corpus $(CORPUS) $(BENCH_FLAGS)
