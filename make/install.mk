PREFIX ?= /usr/local
# Of the shells, only bash expands the tilde in PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
DIST ?= build-dist

# Sanitized libraries cannot be linked into plain programs, so that build leaves this suite out.
TEST_SUITES += $(if $(shell grep -s '^UNTURN_SANITIZE:.*=.' $(BUILD)/CMakeCache.txt),,test-install)

.PHONY: installable install uninstall package test-install test-packages

installable: $(BUILD)/build.ninja
	@scripts/install-packages build install
	@cmake --build $(BUILD) --target installable

install: installable ## Install below PREFIX (default /usr/local) and DESTDIR
	@DESTDIR='$(DESTDIR)' cmake --install $(BUILD) --prefix '$(PREFIX)' $(INSTALL_FLAGS)
	@[ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || ldconfig || true

uninstall: ## Remove the files that `make install` last put in place
	sed 's|^|$(DESTDIR)|' $(BUILD)/install_manifest.txt | tr '\n' '\0' | xargs -0 rm -f

package: ## Make a .deb and static tarballs for this machine and aarch64 in build-dist/
	@scripts/install-packages build install package arm
	@packaging/make-deb $(DIST)
	@packaging/make-tarball $(DIST)
	@[ "$$(uname -m)" = aarch64 ] || packaging/make-tarball $(DIST) aarch64

test-install: installable
	@scripts/install-packages test test-install
	@$(PYTHON) -m pytest -q --tb=short tests/install

# The tests' shared set-up reads how BUILD is configured.
test-packages: package $(BUILD)/build.ninja ## Try the packages and a fresh clone in clean roots (as root; slow; needs micromamba)
	@scripts/install-packages test test-packages
	@UNTURN_DIST='$(abspath $(DIST))' $(PYTHON) -m pytest -v tests/packages
