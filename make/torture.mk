# See docs/reliability.md.
TEST_SUITES += test-torture

# In a mount namespace of their own, the tests' disks go away with them however they end.
PRIVATELY = $(shell unshare --mount true 2>/dev/null && echo unshare --mount)
TORTURE_TESTS = $(PRIVATELY) $(PYTHON) -m pytest -q --numprocesses $(JOBS) tests/torture

.PHONY: test-torture torture test-user test-portable test-threads coverage

test-torture:
	@$(TORTURE_TESTS)

torture: everything ## Every fault point, power cut, race and limit; as root, for the disks
	@scripts/install-packages torture
	@TORTURE=full $(TORTURE_TESTS)

# The torture tests choose for themselves when the fallbacks are forced.
test-user: everything ## The tests as a user who is not root, then again with the POSIX fallbacks forced
	@tests/torture/as-user $(BUILD) scripts/run-suites test-unit test-cli test-torture test-portable

test-portable:
	@$(BUILD)/tests/posix-only $(MAKE) test-unit test-cli

test-threads: ## The unit and command tests under ThreadSanitizer
	@$(MAKE) BUILD=build-tsan CMAKE_FLAGS=-DUNTURN_SANITIZE=thread test TEST_SUITES="test-unit test-cli"

coverage: ## Line coverage of src/ by the tests; TORTURE=full adds every fault point
	@scripts/install-packages coverage
	@[ ! -d build-coverage ] || find build-coverage -name '*.gcda' -delete
	@$(MAKE) BUILD=build-coverage test TEST_SUITES="test-unit test-cli test-torture" \
		CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS='--coverage -fprofile-update=atomic'"
	@gcovr --root . --filter src/ --print-summary --html-details build-coverage/coverage.html build-coverage
