/* A host that has no extensions and reads none. It lists the plugins of a library. */
#include <dlfcn.h>
#include <stdio.h>

#include "tdlab.h"

static void log_line(TDLAB_Level level, TDLAB_Text message) {
    fprintf(stderr, "%.*s\n", (int)message.length, message.bytes);
}

static void diagnostic(TDLAB_Text name, TDLAB_Slice_f64 values) {}

static const TDLAB_Host host = {TDLAB_ABI_VERSION, sizeof host, log_line, diagnostic, {NULL, 0}};

int main(int count, char **arguments) {
    TDLAB_Entry entry = (TDLAB_Entry)dlsym(dlopen(arguments[1], RTLD_NOW), "tdlab_library");
    TDLAB_Slice_Plugin plugins = entry(&host)->plugins;
    for (size_t at = 0; at < plugins.length; at++) {
        printf("%.*s\n", (int)plugins.items[at].name.length, plugins.items[at].name.bytes);
    }
}
