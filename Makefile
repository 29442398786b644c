# CMake does the building. This file names the everyday tasks, and installs what each needs.
SHELL := bash
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
comma := ,

.PHONY: all demo test lint test-unit test-threads test-release test-web test-services \
        install package fuzz bench flink test-flink format clean
.NOTPARALLEL:

# $(call cmake,FOLDER,OPTIONS,TARGETS)
cmake = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) && cmake --build $(1) -j $(JOBS) --target $(3)
export SHOAL = $(abspath $(BUILD))/shoal

all:
	@scripts/setup build
	$(call cmake,$(BUILD),,all)

demo: all
	$(SHOAL) demo --serve 0

test: all test-unit test-threads test-release test-web test-services lint

test-unit:
	@scripts/setup build test
	$(call cmake,$(BUILD)/asan,-DSHOAL_TESTS=ON -DSHOAL_SANITIZE=address$(comma)undefined,all)
	scripts/run-tests $(BUILD)/asan/test_*

test-threads: test-unit
	$(call cmake,$(BUILD)/tsan,-DSHOAL_SANITIZE=thread,shoal)
	SHOAL_UNDER_TEST=$(abspath $(BUILD))/tsan/shoal scripts/run-tests $(BUILD)/asan/test_{cli,serve}

test-release: all
	@scripts/setup test
	tests/release/run $(BUILD)

test-web: all
	@scripts/setup test
	npm --prefix web run check
	npm --prefix web test

test-services: all
	@scripts/setup test services
	tests/services/run

lint:
	@scripts/setup build test flink
	$(call cmake,$(BUILD)/asan,-DSHOAL_TESTS=ON -DSHOAL_SANITIZE=address$(comma)undefined,all)
	scripts/lint $(BUILD)/asan

format:
	scripts/lint --fix

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package: all
	@scripts/setup package
	cd $(BUILD) && cpack

fuzz:
	@scripts/setup build test fuzz
	CC=clang CXX=clang++ $(call cmake,$(BUILD)/fuzz,-DSHOAL_SANITIZE=address$(comma)undefined$(comma)fuzzer-no-link,all)
	tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench:
	@scripts/setup build test services bench
	$(call cmake,$(BUILD),-DSHOAL_TESTS=ON,all)
	bench/run

flink: all
	flink/build $(BUILD)

test-flink: flink
	flink/test $(BUILD)

clean:
	rm -rf $(BUILD) web/node_modules
