/* Both extensions for control, from C: a coin that pays for action 1, observed as one number, and a
 * learner that tries each action in turn and keeps its last reward. */
#include <stdlib.h>
#include <string.h>

#include "tdlab.h"

#define TEXT(literal) {literal, sizeof(literal) - 1}
#define ENVELOPE(content) {sizeof content, NULL, (const TDLAB_Opaque *)&content}

static void release(TDLAB_Opaque *handle) { free(handle); }

static const double low = 0, high = 1;
static const TDLAB_Space coin_space = {{&low, 1}, {&high, 1}};
static const TDLAB_Description description = {.actions = 2, .flags = TDLAB_EPISODIC, .gamma = 1};

static TDLAB_Status create(TDLAB_Slice_Value values, TDLAB_Opaque **out) {
    *out = NULL;
    return TDLAB_OK;
}
static const TDLAB_Description *describe(const TDLAB_Opaque *handle) { return &description; }
static TDLAB_Status no_stream(const TDLAB_Opaque *handle, const TDLAB_StreamSetup *setup, TDLAB_Opaque **out) {
    return TDLAB_FAILED;
}
static TDLAB_Status no_fill(TDLAB_Opaque *stream, TDLAB_Transition *out, size_t room, uint64_t episodes, size_t *written) {
    return TDLAB_FAILED;
}

static const TDLAB_Space *space(const TDLAB_Opaque *handle) { return &coin_space; }
static TDLAB_Status open_copies(const TDLAB_Opaque *handle, size_t lanes, TDLAB_Opaque **out) {
    *out = memcpy(malloc(sizeof lanes), &lanes, sizeof lanes);
    return TDLAB_OK;
}
static TDLAB_Status start_copy(TDLAB_Opaque *copies, size_t lane, uint64_t seed) { return TDLAB_OK; }
static TDLAB_Status step(TDLAB_Opaque *copies, const TDLAB_Moves *moves) {
    for (size_t lane = 0; lane < *(size_t *)copies; lane++) {
        if (moves->phases[lane] == TDLAB_IDLE) continue;
        int acts = moves->phases[lane] == TDLAB_STARTING;
        moves->phases[lane] = acts ? TDLAB_TERMINATED : TDLAB_STARTING;
        moves->rewards[lane] = acts ? moves->actions[lane] : 0;
        moves->observations[lane] = 0.5;
    }
    return TDLAB_OK;
}

typedef struct { double weights[2]; uint32_t next; } Lane;

static TDLAB_Status create_bank(const TDLAB_ControlProblem *problem, size_t lanes, TDLAB_Slice_Value values, TDLAB_Opaque **out) {
    *out = calloc(lanes, sizeof(Lane));
    return problem->problem.features == 1 && problem->actions == 2 ? TDLAB_OK : TDLAB_REFUSED;
}
static TDLAB_Status start_run(TDLAB_Opaque *bank, size_t lane, uint64_t seed, TDLAB_Slice_Value values) {
    ((Lane *)bank)[lane] = (Lane){{0, 0}, 0};
    return TDLAB_OK;
}
static TDLAB_Status act(TDLAB_Opaque *bank, const TDLAB_LaneSteps *steps, uint32_t *actions) {
    for (size_t index = 0; index < steps->phases.length; index++) {
        Lane *lane = (Lane *)bank + index;
        if (steps->phases.items[index] == TDLAB_TERMINATED) {
            lane->weights[steps->actions.items[index]] = steps->rewards.items[index];
            lane->next = 1 - lane->next;
        }
        actions[index] = lane->next;
    }
    return TDLAB_OK;
}
static TDLAB_Status weights(TDLAB_Opaque *bank, size_t lane, double *out) {
    memcpy(out, ((Lane *)bank)[lane].weights, 2 * sizeof *out);
    return TDLAB_OK;
}
static TDLAB_Status statistic(TDLAB_Opaque *bank, size_t lane, TDLAB_Statistic which, double *out) { return TDLAB_OK; }

static const TDLAB_EnvironmentTable environment = {create, describe, no_stream, no_fill, release, release};
static const TDLAB_CopiesTable copies = {space, open_copies, start_copy, step, release};
static const TDLAB_ControlTable control = {0, create_bank, start_run, act, weights, statistic, release};
static const TDLAB_Envelope envelopes[] = {ENVELOPE(copies), ENVELOPE(control)};
static const TDLAB_Extension extensions[] = {
    {TEXT(TDLAB_COPIES), (const TDLAB_Opaque *)&envelopes[0]},
    {TEXT(TDLAB_CONTROL), (const TDLAB_Opaque *)&envelopes[1]},
};
static const TDLAB_Plugin plugins[] = {
    {.name = TEXT("coin"), .environment = &environment, .extensions = {&extensions[0], 1}},
    {.name = TEXT("in-turn"), .extensions = {&extensions[1], 1}},
};
static const TDLAB_Library library = {TDLAB_ABI_VERSION, sizeof library, NULL, {plugins, 2}};

const TDLAB_Library *tdlab_library(const TDLAB_Host *host) { return &library; }
