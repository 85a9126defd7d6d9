// An online strategy that follows a script, which a test writes into the two tables below.
// It recommends the first request of each round, and streams the losses that it is told.

#include <stdlib.h>

#include "tdlab.h"

#define TEXT(literal) {literal, sizeof literal - 1}
#define MOST_REQUESTS 4

static const TDLAB_Request rounds[][MOST_REQUESTS] = {ROUNDS};
static const size_t counts[] = {COUNTS};
static const TDLAB_Host *host;

typedef struct {
    size_t rounds_asked;
    size_t losses_told;
    double losses[MOST_REQUESTS];
} Search;

static TDLAB_Status create(TDLAB_Slice_Value values, const TDLAB_Search *search, TDLAB_Opaque **out) {
    *out = calloc(1, sizeof(Search));
    return TDLAB_OK;
}

static TDLAB_Status ask(TDLAB_Opaque *handle, TDLAB_Slice_Request *requests) {
    size_t round = ((Search *)handle)->rounds_asked++;
    *requests = (TDLAB_Slice_Request){rounds[round], counts[round]};
    return TDLAB_OK;
}

static TDLAB_Status tell(TDLAB_Opaque *handle, TDLAB_Slice_Observation observations) {
    Search *search = (Search *)handle;
    search->losses_told = observations.length;
    for (size_t k = 0; k < observations.length; k++) search->losses[k] = observations.items[k].loss;
    return TDLAB_OK;
}

static TDLAB_Status recommend(const TDLAB_Opaque *handle, TDLAB_Request *choice) {
    *choice = rounds[((const Search *)handle)->rounds_asked - 1][0];
    return TDLAB_OK;
}

static TDLAB_Status diagnose(const TDLAB_Opaque *handle) {
    const Search *search = (const Search *)handle;
    host->diagnostic((TDLAB_Text)TEXT("losses"), (TDLAB_Slice_f64){search->losses, search->losses_told});
    return TDLAB_OK;
}

static void destroy(TDLAB_Opaque *handle) { free(handle); }

static const TDLAB_StrategyTable table = {create, ask, tell, recommend, diagnose, destroy};

static const TDLAB_Plugin plugin = {
    .name = TEXT("scripted"),
    .version = TEXT("1"),
    .summary = TEXT("Follows a script"),
    .strategy = &table,
};

static const TDLAB_Library library = {TDLAB_ABI_VERSION, sizeof library, NULL, {&plugin, 1}};

const TDLAB_Library *tdlab_library(const TDLAB_Host *given) {
    host = given;
    return &library;
}
