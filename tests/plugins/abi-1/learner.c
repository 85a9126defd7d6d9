/* TD(lambda) on scaled rewards, to turn into a method of your own. tdlab.h states each
 * function's rules. Arrays have the lanes of one feature side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tdlab.h"

#define TEXT(literal) {literal, sizeof(literal) - 1}
#define REAL(key, about, value, most, extra)                                                      \
    {.name = TEXT(key), .help = TEXT(about), .kind = TDLAB_REAL, .flags = TDLAB_PER_LANE | extra, \
     .minimum = 0, .maximum = most, .fallback = {.is_set = 1, .number = value}}

enum { ALPHA, LAMBDA, REWARD_SCALE, PARAMETERS };

static const TDLAB_Parameter parameters[PARAMETERS] = {
    REAL("alpha", "Step size.", 0.1, INFINITY, TDLAB_ADJUSTABLE),
    REAL("lambda", "Trace decay.", 0, 1, TDLAB_ADJUSTABLE | TDLAB_GROUPED),
    REAL("reward_scale", "Every reward is multiplied by this.", 1, INFINITY, 0),
};

typedef struct {
    double settings[PARAMETERS], squared_errors, error_count;
} Lane;

typedef struct {
    size_t lanes, features;
    double gamma, *w, *z;
    TDLAB_FeatureTable table;
    Lane lane[];
} Bank;

static const TDLAB_Host *host;

static TDLAB_Status out_of_memory(void) {
    host->log(TDLAB_ERROR, (TDLAB_Text)TEXT("out of memory"));
    return TDLAB_FAILED;
}

static TDLAB_Status adjust(TDLAB_Opaque *handle, TDLAB_Slice_Value values) {
    Bank *bank = (Bank *)handle;
    for (size_t i = 0; i < values.length; i++)
        bank->lane[i / PARAMETERS].settings[i % PARAMETERS] = values.items[i].number;
    return TDLAB_OK;
}

static TDLAB_Status create(const TDLAB_Problem *problem, size_t lanes, TDLAB_Slice_Value values,
                           TDLAB_Opaque **handle) {
    Bank *bank = calloc(1, sizeof(Bank) + lanes * sizeof(Lane));
    if (!bank) return out_of_memory();
    bank->lanes = lanes;
    bank->features = problem->features;
    bank->gamma = problem->gamma;
    *handle = (TDLAB_Opaque *)bank;
    return adjust(*handle, values);
}

static TDLAB_Status reset(TDLAB_Opaque *handle, const TDLAB_FeatureTable *table) {
    Bank *bank = (Bank *)handle;
    size_t size = bank->features * bank->lanes;
    free(bank->w);
    if (!(bank->w = calloc(2 * size, sizeof(double)))) return out_of_memory();
    bank->z = bank->w + size;
    bank->table = *table;
    for (size_t i = 0; i < size; i++) bank->w[i] = table->initial_weights.items[i / bank->lanes];
    for (size_t k = 0; k < bank->lanes; k++)
        bank->lane[k].squared_errors = bank->lane[k].error_count = 0;
    return TDLAB_OK;
}

static double value(const Bank *bank, uint32_t state, size_t k) {
    const TDLAB_FeatureTable *x = &bank->table;
    double sum = 0;
    for (size_t e = x->offsets.items[state]; e < x->offsets.items[state + 1]; e++)
        sum += bank->w[x->indices.items[e] * bank->lanes + k] * x->values.items[e];
    return sum;
}

static void update(Bank *bank, const TDLAB_Transition *step, size_t k) {
    const TDLAB_FeatureTable *x = &bank->table;
    const size_t lanes = bank->lanes, size = bank->features * lanes;
    Lane *lane = &bank->lane[k];
    double discount = step->ending == TDLAB_TERMINATED ? 0 : bank->gamma;
    double delta = lane->settings[REWARD_SCALE] * step->reward - value(bank, step->state, k) +
                   discount * value(bank, step->next, k);
    lane->squared_errors += delta * delta;
    lane->error_count++;

    double decay = step->rho * bank->gamma * lane->settings[LAMBDA];
    for (size_t i = k; i < size; i += lanes) bank->z[i] *= decay;
    for (size_t e = x->offsets.items[step->state]; e < x->offsets.items[step->state + 1]; e++)
        bank->z[x->indices.items[e] * lanes + k] += step->rho * x->values.items[e];
    for (size_t i = k; i < size; i += lanes) bank->w[i] += lane->settings[ALPHA] * delta * bank->z[i];
}

static TDLAB_Status learn(TDLAB_Opaque *handle, TDLAB_Slice_Transition steps) {
    Bank *bank = (Bank *)handle;
    for (size_t t = 0; t < steps.length; t++) {
        for (size_t k = 0; k < bank->lanes; k++) update(bank, &steps.items[t], k);
        if (steps.items[t].ending != TDLAB_CONTINUING)
            memset(bank->z, 0, bank->features * bank->lanes * sizeof(double));
    }
    return TDLAB_OK;
}

static TDLAB_Status predict(TDLAB_Opaque *handle, TDLAB_Slice_u32 states, double *out) {
    const Bank *bank = (Bank *)handle;
    for (size_t i = 0; i < states.length * bank->lanes; i++)
        out[i] = value(bank, states.items[i / bank->lanes], i % bank->lanes);
    return TDLAB_OK;
}

static TDLAB_Status weights(TDLAB_Opaque *handle, uint32_t first, uint32_t count, double *out) {
    const Bank *bank = (Bank *)handle;
    memcpy(out, bank->w + first * bank->lanes, count * bank->lanes * sizeof(double));
    return TDLAB_OK;
}

static TDLAB_Status statistic(TDLAB_Opaque *handle, TDLAB_Statistic which, double *out) {
    Bank *bank = (Bank *)handle;
    for (size_t k = 0; k < bank->lanes; k++) {
        Lane *lane = &bank->lane[k];
        double *sum = which == TDLAB_SQUARED_ERRORS ? &lane->squared_errors
                      : which == TDLAB_ERROR_COUNT  ? &lane->error_count
                                                    : NULL;
        out[k] = sum ? *sum : NAN;
        if (sum) *sum = 0;
    }
    return TDLAB_OK;
}

static void destroy(TDLAB_Opaque *handle) {
    free(((Bank *)handle)->w);
    free(handle);
}

static const TDLAB_LearnerTable learner = {
    TDLAB_OFF_POLICY | TDLAB_REPORTS_ERRORS,
    create, reset, learn, predict, weights, statistic, adjust, destroy,
};

static const TDLAB_Plugin plugin = {
    .name = TEXT("my-plugin"),
    .version = TEXT("0.1.0"),
    .summary = TEXT("TD(lambda) on scaled rewards, in C"),
    .parameters = {parameters, PARAMETERS},
    .learner = &learner,
};

static const TDLAB_Library library = {TDLAB_ABI_VERSION, sizeof library, NULL, {&plugin, 1}};

const TDLAB_Library *tdlab_library(const TDLAB_Host *given) {
    host = given;
    return &library;
}
