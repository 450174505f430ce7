# Every target sets up what it needs in .venv, and builds in build/.
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# OFF takes longer from scratch, but an edit then rebuilds less.
FTRL_UNITY ?= ON
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --prefer-binary
CPP := $(shell find cpp tests bench examples -name '*.[ch]pp')
# Marks the editable install, which also configures build/cpp.
FTRL := build/cpp/installed

.PHONY: demo test bench performance-page quality lint lint-workflow format cpp packaging wheel wheel-test wheel-speed \
	platforms sanitize-builds sanitize fuzz clean

demo: $(FTRL) .venv/group-demo
	$(BIN)/python examples/demo.py

test: .venv/group-test cpp
	$(BIN)/ctest --test-dir build/cpp --output-on-failure
	$(BIN)/python -m pytest -m alone $$(grep -rl --include='*.py' mark.alone tests)
	$(BIN)/python -m pytest -m 'not alone' -n $(JOBS) --dist worksteal

# Fails if a target is missed. SAVE=name keeps the run, AGAINST=name compares with a kept one, and
# FTRL_BENCH=quick only checks the answers. ONLY=words picks cases as pytest -k does.
RUN := build/bench/$(or $(SAVE),latest).json
bench: .venv/bench cpp
	mkdir -p build/bench
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1 $(BIN)/python -m pytest bench -q --benchmark-json=$(RUN) -k '$(ONLY)'
	$(BIN)/python bench/report.py $(RUN) build/bench/report.html $(if $(AGAINST),--against build/bench/$(AGAINST).json)

# Rewrites the page's tables and chart from the last run, or from the one kept as SAVE=name.
performance-page: .venv/bench
	$(BIN)/python bench/page.py $(RUN) docs/performance.md

# Needs FTRL_DATA; docs/quality.md lists its files.
quality: .venv/bench
	$(BIN)/python bench/quality.py

# clang-tidy has a tree of its own, never built, so that FTRL_UNITY does not change what it finds.
lint: .venv/group-test .venv/group-lint .venv/group-wheel .venv/bench cpp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy python/ftrl bench examples cpp/src/tables/unicode_table.py
	$(BIN)/python -m mypy.stubtest ftrl._core
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/cmake -S . -B build/tidy -G Ninja -DFTRL_PYTHON=ON -DFTRL_TESTS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
		-DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python -Dpybind11_DIR=$$($(BIN)/python -m pybind11 --cmakedir) --log-level=WARNING
	$(BIN)/python .ci/tidy.py

format: .venv/group-lint
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/clang-format -i $(CPP)

cpp: $(FTRL)
	$(BIN)/cmake --build build/cpp -j $(JOBS)

packaging: .venv/group-test cpp
	.ci/packaging

# A manylinux wheel in dist/, for the Python of .venv.
MACHINE := $(shell uname -m)
wheel: .venv/group-wheel
	rm -rf build/wheel
	$(BIN)/python -m build --wheel --outdir build/wheel -Ccmake.define.CMAKE_TOOLCHAIN_FILE=cpp/cmake/zig.cmake \
		-Ccmake.define.ZIG_TARGET=$(MACHINE)-linux-gnu.2.28 -Ccmake.define.FTRL_INSTALL_SOURCE=ON
	$(BIN)/auditwheel repair --plat manylinux_2_28_$(MACHINE) --only-plat --wheel-dir build/wheel/portable build/wheel/*.whl
	$(BIN)/auditwheel show build/wheel/portable/*.whl
	mkdir -p dist && cp build/wheel/portable/*.whl dist

# These two take the wheel that `make wheel` last made.
wheel-test: build/wheel/installed .venv/group-build
	.ci/wheel-test

wheel-speed: build/wheel/installed .venv/group-test $(FTRL)
	$(BIN)/python bench/compare_builds.py $(BIN)/python build/wheel/venv/bin/python

build/wheel/installed: | $(filter wheel,$(MAKECMDGOALS))
	@test -d build/wheel/portable || { echo 'run `make wheel` first'; exit 1; }
	$(BIN)/python -m venv build/wheel/venv
	build/wheel/venv/bin/pip install --quiet --upgrade 'pip>=25.1'
	build/wheel/venv/bin/pip install --quiet --prefer-binary --group test build/wheel/portable/*.whl
	touch $@

# Needs Wine and qemu. TARGETS=x86_64-macos picks some.
platforms: .venv/group-build .venv/group-wheel
	JOBS=$(JOBS) .ci/platforms $(TARGETS)

# Needs actionlint.
lint-workflow: .venv/group-workflow
	actionlint
	for system in linux macos windows; do $(BIN)/cibuildwheel --print-build-identifiers --platform $$system || exit 1; done

# $(call variant,NAME,FLAGS,TARGET,OPTIONS) builds TARGET in build/NAME, with warnings as errors.
variant = $(BIN)/cmake -S . -B build/$(1) -G Ninja -DFTRL_TESTS=ON -DFTRL_WERROR=ON -DFTRL_UNITY=ON --log-level=WARNING \
	-DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -g1 -fno-sanitize-recover=all $(2)" $(4) && \
	$(BIN)/cmake --build build/$(1) -j $(JOBS) --target $(3)

# Kernels that this CPU cannot run are not worth compiling with a sanitizer.
RUNNABLE = -DFTRL_WIDEST_ISA=$(if $(shell grep -sm1 avx512f /proc/cpuinfo),avx512,avx2)
sanitize-builds: .venv/group-build
	$(call variant,address,-fsanitize=address -fsanitize=undefined -D_GLIBCXX_ASSERTIONS,ftrl_tests,$(RUNNABLE))
	$(call variant,thread,-fsanitize=thread,ftrl_tests,-DFTRL_WIDEST_ISA=baseline)

sanitize: sanitize-builds
	$(BIN)/ctest --test-dir build/address --output-on-failure -R core -j $(JOBS)
	build/thread/tests/cpp/ftrl_tests the_saved_samples_load_and_survive_forgery  # all but that one

# Needs Clang and its runtime. What it finds lands in build/fuzz.
FUZZ_SECONDS ?= 300
FUZZING = -max_total_time=$(FUZZ_SECONDS) -timeout=5 -malloc_limit_mb=64
fuzz: .venv/group-build
	$(call variant,fuzz,-fsanitize=fuzzer-no-link -fsanitize=address -fsanitize=undefined,ftrl_fuzz,-DCMAKE_CXX_COMPILER=clang++)
	mkdir -p build/fuzz/corpus
	for sample in $$(find tests/saved -name '*.ftrl'); do cp $$sample build/fuzz/corpus/$$(echo $$sample | tr / -); done
	cd build/fuzz && tests/cpp/fuzz_load corpus $(FUZZING)
	cd build/fuzz && tests/cpp/fuzz_text -max_len=200 $(FUZZING)

clean:
	rm -rf .venv build dist

.venv/pip:
	$(PYTHON) -m venv .venv
	$(PIP) --upgrade 'pip>=25.1'
	touch $@

.venv/group-%: pyproject.toml .venv/pip
	$(PIP) --group $*
	touch $@
.PRECIOUS: .venv/group-%

# The extension and the C++ tests share a build tree, so that the core is compiled once for both.
INSTALL := $(PIP) --no-build-isolation -Cbuild-dir=build/cpp -Cbuild.targets=_core \
	-Ccmake.define.FTRL_TESTS=ON -Ccmake.define.FTRL_UNITY=$(FTRL_UNITY) -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON

$(FTRL): .venv/group-build CMakeLists.txt cpp/src/CMakeLists.txt cpp/bindings/CMakeLists.txt \
		cpp/bindings/exports.map $(wildcard cpp/cmake/*) $(filter cpp/%,$(CPP)) \
		python/ftrl python/ftrl/_forecasts python/ftrl/_hindsight python/ftrl/_leader python/ftrl/_learners \
		python/ftrl/_sklearn python/ftrl/_tables
	$(INSTALL) --editable .
	touch $@

.venv/bench: .venv/group-build | cpp
	$(INSTALL) --editable '.[bench]'
	touch $@
