.PHONY: demo test endure check

demo: .venv/.plain
	.venv/bin/edgesig demo

test: .venv/.dev
	.venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

endure: .venv/.dev
	HYPOTHESIS_PROFILE=long .venv/bin/pytest -m 'endurance or hypothesis' --timeout 0 -rP

check: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

.venv/.plain .venv/.dev: .venv/.%: pyproject.toml .python-version scripts/setup
	scripts/setup $*
	touch $@
