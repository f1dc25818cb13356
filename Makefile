# Every target sets up what it needs under this folder; `make clean` removes it all.
PYTHON ?= python3
VENV ?= .venv
JOBS ?= 3

UV := .tools/bin/uv
LOCKS := tests/requirements
LINK := .collections/ansible_collections/lastmile/cloud
READY := $(VENV)/.ready $(LINK)
IMPORTER := .tools/importer
SANITY := .tools/sanity

export PATH := $(abspath $(VENV))/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.collections
# ansible-core 2.19 draws this warning from cryptography at every start.
export PYTHONWARNINGS := ignore:DSA is deprecated
# Without bytecode, each of the tests' processes compiles the collection and pytest's plugins again.
unexport PYTHONDONTWRITEBYTECODE
# Ansible refuses to start in a locale that is not UTF-8.
export LC_ALL := $(if $(filter Darwin,$(shell uname)),en_US.UTF-8,C.UTF-8)

.PHONY: setup demo test quick lint slow soak soak-faults molecule oldest newest live dist docs ecosystem sanity lint-docs importer generate changelog lock clean

# Trying and testing

# Enough to run playbooks on the sandbox, as in docs/tutorial.md.
setup: .venv-demo/.ready $(LINK)

demo: setup
	.venv-demo/bin/ansible-playbook lastmile.cloud.demo

test: lint
	$(VENV)/bin/pytest -n $(JOBS)

quick: $(READY)
	$(VENV)/bin/ruff check
	$(VENV)/bin/pytest -n $(JOBS) tests/unit

lint: $(READY)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/ansible-lint --offline --profile production

slow: $(READY)
	$(VENV)/bin/pytest -n $(JOBS) -m slow

# See docs/reliability.md. It takes half an hour on two cores: SEQUENCES=200 is a short run.
soak: $(READY)
	PYTHONPATH=.collections $(VENV)/bin/python -m tests.soak.run --jobs $(JOBS) $(if $(SEQUENCES),--sequences $(SEQUENCES)) $(SOAK)

soak-faults: $(READY)
	PYTHONPATH=.collections $(VENV)/bin/python -m tests.soak.faults

molecule: $(READY)
	$(VENV)/bin/molecule test $(if $(SCENARIO),--scenario-name $(SCENARIO),--all)

# At each end of the supported versions. tests/conftest.py says which tests have the mark.
oldest newest: %: .venv-%/.ready $(LINK)
	.venv-$@/bin/ansible --version | grep -E '^ansible|python version'
	.venv-$@/bin/pytest -n $(JOBS) -m "versioned and not slow" --ignore tests/integration/test_audit_page.py

# Changes a real cloud, so it refuses without LIVE_VARS and LIVE_CONFIRM. See docs/live.md.
live: $(READY)
	@$(VENV)/bin/python tests/live/run.py --vars '$(LIVE_VARS)' --confirm '$(LIVE_CONFIRM)'

include benchmarks/peers.mk

# What is shipped

dist: $(READY)
	rm -rf build/dist
	$(VENV)/bin/ansible-galaxy collection build --output-path build/dist

docs: $(READY)
	rm -rf build/docs
	mkdir -p -m 700 build/docs/rst
	$(VENV)/bin/antsibull-docs collection --use-current --squash-hierarchy --fail-on-error --dest-dir build/docs/rst lastmile.cloud
	$(VENV)/bin/sphinx-build -q -W -C -D project=lastmile.cloud -D extensions=sphinx_antsibull_ext \
		-D suppress_warnings=ref.ref -d build/docs/cache build/docs/rst build/docs/html
	@echo "The reference is at build/docs/html/index.html"

generate: $(READY)
	for script in tests/generate/*.py; do PYTHONPATH=.:.collections $(VENV)/bin/python $$script || exit; done

changelog: $(READY)
	$(VENV)/bin/antsibull-changelog generate

# The ecosystem's checks

ecosystem: sanity lint-docs importer docs

sanity: $(SANITY)/.ready .venv-oldest/.ready
	.ci/staged .ci/sanity "$(abspath $(SANITY))" "$(abspath .venv-oldest)"

lint-docs: $(READY)
	.ci/staged antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck --validate-collection-refs self .
	$(VENV)/bin/antsibull-changelog lint-changelog-yaml --strict changelogs/changelog.yaml

# galaxy-importer exits with 0 after warnings, so its log is searched for them.
importer: dist $(IMPORTER)/.ready
	cd build/dist && PATH="$(abspath $(IMPORTER))/bin:$$PATH" env -u ANSIBLE_COLLECTIONS_PATH \
		python -m galaxy_importer.main *.tar.gz >importer.log 2>&1 || { cat importer.log; false; }
	grep 'Importer processing completed successfully' build/dist/importer.log
	! grep -E '^(WARNING|ERROR)' build/dist/importer.log

# Environments

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

# $(call environment,PYTHON,REQUIREMENTS)
# Bytecode is compiled now because every Ansible task is a new process that would otherwise compile the SDKs again.
define environment
	$(UV) venv --quiet --allow-existing --python $(1) $(@D)
	$(UV) pip install --quiet --exact --compile-bytecode --python $(@D) $(2)
	touch $@
endef

$(VENV)/.ready: $(LOCKS)/dev.txt | $(UV)
	$(call environment,$(PYTHON),-r $<)

.venv-demo/.ready: $(LOCKS)/dev.txt | $(UV)
	$(call environment,$(PYTHON),-c $< -r $(LOCKS)/demo.in)

.venv-newest/.ready: $(LOCKS)/dev.txt | $(UV)
	$(call environment,"$$(.ci/python 3.13)",-c $< -r $(LOCKS)/test.in)

.venv-oldest/.ready: $(LOCKS)/oldest.txt | $(UV)
	$(call environment,"$$(.ci/python 3.10)",-r $<)

$(SANITY)/.ready: $(LOCKS)/sanity.txt | $(UV)
	$(call environment,"$$(.ci/python 3.13)",-r $<)

$(IMPORTER)/.ready: $(LOCKS)/importer.txt | $(UV)
	$(call environment,$(PYTHON),-r $<)

$(LINK):
	mkdir -p $(@D)
	ln -s ../../.. $@

# Brings the lock files in line with the .in files. With UPGRADE=1 it moves them to the newest releases.
COMPILE = $(UV) pip compile --quiet --no-header --no-annotate --universal $(if $(UPGRADE),--upgrade)
lock: | $(UV)
	$(COMPILE) --python-version 3.10 $(LOCKS)/dev.in -o $(LOCKS)/dev.txt
	$(COMPILE) --python-version 3.10 $(LOCKS)/importer.in -o $(LOCKS)/importer.txt
	$(COMPILE) --python-version 3.13 $(LOCKS)/sanity.in -o $(LOCKS)/sanity.txt
	$(COMPILE) --python-version 3.10 --upgrade --resolution lowest-direct $(LOCKS)/oldest.in -o $(LOCKS)/oldest.txt

clean:
	rm -rf .venv* .tools .collections build
