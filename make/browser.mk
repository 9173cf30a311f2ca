TEST_SUITES += test-browser

.PHONY: test-browser screenshot browser-tools

browser-tools:
	@scripts/install-packages browser
	@$(MAKE) --silent node_modules/.package-lock.json

test-browser: browser-tools
	@npm test --silent

screenshot: all browser-tools ## Take docs/images/timeline.png anew, from a made-up history
	@node tests/browser/screenshot.js docs/images/timeline.png
