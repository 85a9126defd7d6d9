SUFFIX := $(if $(filter Darwin,$(shell uname)),dylib,so)
LIBRARY := build/$(if $(filter Windows_NT,$(OS)),my_plugin.dll,libmy_plugin.$(SUFFIX))
TDLAB ?= tdlab

$(LIBRARY): plugin.c tdlab.h
	mkdir -p build
	$(CC) -std=c11 -O2 -Wall -Wextra -shared -fPIC $(CFLAGS) plugin.c -o $@

test: $(LIBRARY)
	$(TDLAB) plugin check $(LIBRARY)

.PHONY: test
