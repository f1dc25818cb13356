# The clients that `make bench` and `make conformance` drive, each in an environment of its own.
# gcloud is not a Python package: it is taken from PATH, and its rows are skipped where it is absent.
# OpenTofu and its providers come from conda-forge, and their tests are skipped where micromamba is absent.
PEERS := .tools/peers

.PHONY: bench conformance

bench: $(READY) $(PEERS)/az/.ready $(PEERS)/azcollection/.ready
	$(LOOPBACK_ONLY) $(VENV)/bin/python -m benchmarks.run $(ROWS)

TOFU := $(if $(shell command -v micromamba),$(PEERS)/tofu/.ready)
conformance: $(READY) $(PEERS)/az/.ready $(PEERS)/azcollection/.ready $(PEERS)/discovery/.ready $(TOFU)
	$(LOOPBACK_ONLY) $(VENV)/bin/pytest tests/conformance

LOOPBACK_ONLY := PYTHONPATH=.collections unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$@"' sh

$(PEERS)/az/.ready: | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) --prerelease=allow azure-cli==2.91.0 setuptools
	touch $@

# The ansible 15.0.0 package carries azure.azcollection 4.2.0.
$(PEERS)/azcollection/.ready: | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --no-deps --python-version 3.13 --target $(@D)/collections ansible==15.0.0
	$(UV) pip install --quiet --compile-bytecode --python $(@D) --prerelease=allow setuptools \
		-r $(@D)/collections/ansible_collections/azure/azcollection/requirements.txt
	touch $@

# Only for the discovery documents of Google's APIs, which this package carries.
$(PEERS)/discovery/.ready: | $(UV)
	$(UV) pip install --quiet --no-deps --python $(PYTHON) --target $(@D) google-api-python-client==2.204.1
	touch $@

$(PEERS)/tofu/.ready:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge \
		opentofu=1.11.5 terraform-provider-azurerm=4.74.0 terraform-provider-google=7.33.0
	touch $@
