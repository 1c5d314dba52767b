PYTHON ?= python3
VENV ?= .venv
export VIRTUAL_ENV := $(abspath $(VENV))
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
BIN := $(VIRTUAL_ENV)/bin

.PHONY: bench build demo format fuzz lint test test-spark wheel-check

$(VENV)/.dev: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

build: $(VENV)/.dev
	$(BIN)/maturin develop --quiet

format: $(VENV)/.dev
	cargo fmt
	cargo fmt --manifest-path fuzz/Cargo.toml
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format --quiet .

lint: build
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --quiet --all-targets --all-features -- -D warnings
	cargo clippy --quiet --manifest-path fuzz/Cargo.toml --target-dir target --no-default-features -- -D warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest navmine._core

test: lint
	cargo test --quiet
	$(BIN)/pytest --quiet
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
	  echo "The report's browser tests were skipped. To run them: sudo apt-get install chromium"

demo: build
	mkdir -p build/demo
	$(BIN)/navmine generate shop-log -o build/demo/access.log
	$(BIN)/navmine paths build/demo/access.log
	$(BIN)/navmine report build/demo/access.log -o build/demo/report.html
	@echo "Open $(abspath build/demo/report.html) in a browser."

# Needs Java 17 or later.
test-spark: $(VENV)/.dev
	$(BIN)/maturin develop --quiet --extras spark
	$(BIN)/pytest --quiet -o addopts=--import-mode=importlib \
	  tests/spark "tests/test_docs.py::test_examples_run[spark.md]"

# Builds the source archive and, from it, the wheel; then tries the wheel away from the checkout.
wheel-check: $(VENV)/.dev
	rm -rf build/dist
	$(BIN)/maturin build --release --locked --sdist --out build/dist
	set -e; clean=$$(mktemp -d); trap 'rm -rf "$$clean"' EXIT; \
	$(BIN)/python -m venv "$$clean"; \
	"$$clean/bin/python" -m pip install --quiet build/dist/*.whl; \
	"$$clean/bin/python" -I .ci/check_installed.py

# DATA is a folder of real sets; JOBS picks some jobs, and takes flags such as --publish. SPMF needs Java.
bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --group bench
	$(BIN)/maturin develop --quiet --release
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(JOBS)

# Seconds for each target. Needs `cargo install --locked cargo-fuzz`; stable Rust has no sanitizers.
FUZZ_SECONDS ?= 150
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
fuzz:
	set -e; for target in $(FUZZ_TARGETS); do \
	  mkdir -p fuzz/corpus/$$target; \
	  cargo fuzz run --sanitizer none --codegen-units 16 $$target \
	    fuzz/corpus/$$target $$(ls -d fuzz/seeds/$$target 2>/dev/null) -- \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=2048 -verbosity=0 -print_final_stats=1; \
	done
