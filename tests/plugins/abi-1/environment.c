/* A model of two states, with no extension. Action 1 leads on and then ends, and pays 1 for that. */
#include "tdlab.h"

#define TEXT(literal) {literal, sizeof(literal) - 1}

static const double start[] = {1, 0};
static const size_t offsets[] = {0, 1, 2, 3, 4};
static const TDLAB_Outcome outcomes[] = {
    {1, 0, 0, TDLAB_CONTINUING},
    {1, 0, 1, TDLAB_CONTINUING},
    {1, 0, 0, TDLAB_CONTINUING},
    {1, 1, 0, TDLAB_TERMINATED},
};
static const TDLAB_Description description = {
    .states = 2, .actions = 2, .gamma = 0.9, .model = {{start, 2}, {offsets, 5}, {outcomes, 4}}};

static TDLAB_Status create(TDLAB_Slice_Value values, TDLAB_Opaque **out) { return TDLAB_OK; }
static const TDLAB_Description *describe(const TDLAB_Opaque *handle) { return &description; }
static TDLAB_Status open(const TDLAB_Opaque *handle, const TDLAB_StreamSetup *setup, TDLAB_Opaque **out) {
    return TDLAB_FAILED;
}
static TDLAB_Status fill(TDLAB_Opaque *stream, TDLAB_Transition *out, size_t room, uint64_t episodes, size_t *written) {
    return TDLAB_FAILED;
}
static void ignore(TDLAB_Opaque *handle) {}

static const TDLAB_EnvironmentTable table = {create, describe, open, fill, ignore, ignore};
static const TDLAB_Plugin plugin = {.name = TEXT("released"), .version = TEXT("1"), .environment = &table};
static const TDLAB_Library library = {TDLAB_ABI_VERSION, sizeof library, NULL, {&plugin, 1}};

const TDLAB_Library *tdlab_library(const TDLAB_Host *host) { return &library; }
