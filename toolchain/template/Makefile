VIGIL ?= @VIGIL@

.PHONY: verify build

verify build:
	$(VIGIL) $@ .
