/* tdlab's plugin ABI. Generated from plugin-api/src/abi by `TDLAB_BLESS=1 cargo test`. */

#ifndef TDLAB_H
#define TDLAB_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

// The names of the extensions.
#define TDLAB_REQUIRES "tdlab/requires/1"
#define TDLAB_SUPPORTED "tdlab/supported/1"
#define TDLAB_CITATION "tdlab/citation/1"
#define TDLAB_CONTROL "tdlab/control/1"
#define TDLAB_COPIES "tdlab/copies/1"
#define TDLAB_STATE_NOTES "tdlab/state-notes/1"
#define TDLAB_SEARCH "tdlab/search/1"
#define TDLAB_STEERING "tdlab/steering/1"
#define TDLAB_PROBABILITIES "tdlab/probabilities/1"
#define TDLAB_RECORDED_PROBABILITIES "tdlab/recorded-probabilities/1"
#define TDLAB_CURVES "tdlab/curves/1"
#define TDLAB_CONTEXT "tdlab/context/1"
#define TDLAB_ENVIRONMENT_DETAILS "tdlab/environment-details/1"

// The ABI that these definitions describe.
#define TDLAB_ABI_VERSION 1

// Flag, of a control problem: some state does not offer every action.
#define TDLAB_LIMITS_ACTIONS 64

// Flag, of a control problem: some entry of some state has a value other than 1.
#define TDLAB_HAS_VALUES 128

// In place of an action: the lane's numbers have grown past use, and its run is over.
#define TDLAB_DIVERGED 4294967295

// Flag: episodes can end.
#define TDLAB_EPISODIC 1

// Flag: the experience has ratios other than 1.
#define TDLAB_OFF_POLICY 2

// Flag: the environment has streams of its own. Without it, the host samples the model.
#define TDLAB_HAS_STREAMS 4

// Flag: the problem has no discount and no end, and values are relative to the reward rate.
#define TDLAB_AVERAGE_REWARD 8

// Flag: every feature is 0 or 1.
#define TDLAB_BINARY_FEATURES 16

// Flag: of a learner, it keeps the statistic `SQUARED_ERRORS`; of a problem, the host will ask.
#define TDLAB_REPORTS_ERRORS 32

// Flag: the scenario must give a value.
#define TDLAB_REQUIRED 1

// Flag: the value must be greater than `minimum`, not equal to it.
#define TDLAB_ABOVE_MINIMUM 2

// Flag, learners only: lanes of one bank may differ in it. It is set in all of them or in none.
#define TDLAB_PER_LANE 4

// Flag, with `PER_LANE`: lanes that agree on it are faster together, so the host puts them side
// by side.
#define TDLAB_GROUPED 8

// Flag, learners only: it is numeric and may change between calls, so a strategy may select it.
#define TDLAB_ADJUSTABLE 16

// Flag, with `TEXT_LIST`: the scenario may give a mapping instead. `number` is then 1, and `items`
// has keys and values in turn. A key whose value is a list comes once for each of its items.
#define TDLAB_MAY_BE_MAPPING 32

// Flag, of a strategy: it can choose several parameters at once.
#define TDLAB_SEVERAL_PARAMETERS 1

// Flag, of a strategy: online, it always asks for the slots 0, 1, 2… in order, and for as many as
// at first. The host then makes their learners the lanes of one bank, if it can.
#define TDLAB_KEEPS_SLOTS 2

// Flag, of a search: one living learner can take over another's weights.
#define TDLAB_CAN_HAND_OVER 1

// Flag, of a search: online, what a segment has taught shows only in the next one's loss.
#define TDLAB_LOSSES_COME_LATE 2

// Flag, of a search: each learner acts, and so gets experience of its own. Their losses then share
// little of their noise.
#define TDLAB_OWN_EXPERIENCE 4

// The number of slots that an online strategy may use.
#define TDLAB_MAX_SLOTS 256

// How a call went. Before returning anything but `OK`, log the reason at level `ERROR`.
typedef uint32_t TDLAB_Status;

// The importance of a log line.
typedef uint32_t TDLAB_Level;

// Where a lane is in its episode: an `Ending`, `STARTING` or `IDLE`.
typedef uint32_t TDLAB_Phase;

// A number that each lane can be asked for. The answer to an unknown one is NaN.
typedef uint32_t TDLAB_Statistic;

// What a transition does to its episode.
typedef uint32_t TDLAB_Ending;

// A promise about a feature table that allows a faster way to read it.
typedef uint32_t TDLAB_Layout;

// What a parameter holds.
typedef uint32_t TDLAB_ParameterKind;

// How candidates are tried.
typedef uint32_t TDLAB_Mode;

// Something that only its maker looks into. Only pointers to it are passed.
typedef struct TDLAB_Opaque {
  uint8_t _private;
} TDLAB_Opaque;

// Borrowed UTF-8, with no terminating zero. `bytes` may be null when `length` is 0.
typedef struct TDLAB_Text {
  const char *bytes;
  size_t length;
} TDLAB_Text;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Text {
  const struct TDLAB_Text *items;
  size_t length;
} TDLAB_Slice_Text;

// A parameter's value, which the host has checked against the declaration.
typedef struct TDLAB_Value {
  // 0 if there is neither a value nor a default; otherwise 1.
  uint32_t is_set;
  // See `ParameterKind`.
  double number;
  // See `ParameterKind`.
  struct TDLAB_Text text;
  // See `ParameterKind`.
  struct TDLAB_Slice_Text items;
} TDLAB_Value;

// The declaration of a parameter: the source of validation, help and the JSON Schema.
typedef struct TDLAB_Parameter {
  // Its key in a scenario: lower-case letters, digits and underscores.
  struct TDLAB_Text name;
  // One line of help.
  struct TDLAB_Text help;
  // What it holds.
  TDLAB_ParameterKind kind;
  // Any of `REQUIRED`, `ABOVE_MINIMUM`, `PER_LANE`, `GROUPED`, `ADJUSTABLE` and `MAY_BE_MAPPING`.
  uint32_t flags;
  // The least number allowed; may be minus infinity.
  double minimum;
  // The greatest number allowed; may be infinity.
  double maximum;
  // The texts allowed; empty for any.
  struct TDLAB_Slice_Text choices;
  // The value when the scenario gives none.
  struct TDLAB_Value fallback;
} TDLAB_Parameter;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Parameter {
  const struct TDLAB_Parameter *items;
  size_t length;
} TDLAB_Slice_Parameter;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Value {
  const struct TDLAB_Value *items;
  size_t length;
} TDLAB_Slice_Value;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_f64 {
  const double *items;
  size_t length;
} TDLAB_Slice_f64;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_usize {
  const size_t *items;
  size_t length;
} TDLAB_Slice_usize;

// One thing that can follow an action.
typedef struct TDLAB_Outcome {
  // Its probability, given the state and action.
  double probability;
  // The reward.
  double reward;
  // The state reached; 0 if terminated.
  uint32_t next;
  // `CONTINUING` or `TERMINATED`.
  TDLAB_Ending ending;
} TDLAB_Outcome;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Outcome {
  const struct TDLAB_Outcome *items;
  size_t length;
} TDLAB_Slice_Outcome;

// A sparse model. All of it is empty if the environment has none.
typedef struct TDLAB_Model {
  // The probability of starting in each state.
  struct TDLAB_Slice_f64 start;
  // With i = state × actions + action, that pair has the outcomes from `offsets[i]` up to
  // `offsets[i + 1]`. A pair with none is an action that the state does not offer.
  struct TDLAB_Slice_usize offsets;
  // Every pair's outcomes.
  struct TDLAB_Slice_Outcome outcomes;
} TDLAB_Model;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_u32 {
  const uint32_t *items;
  size_t length;
} TDLAB_Slice_u32;

// The features of each state, as compressed sparse rows whatever the layout.
typedef struct TDLAB_FeatureTable {
  // State s has the entries from `offsets[s]` up to `offsets[s + 1]`.
  struct TDLAB_Slice_usize offsets;
  // Each entry's feature, increasing within a row.
  struct TDLAB_Slice_u32 indices;
  // Each entry's value.
  struct TDLAB_Slice_f64 values;
  // The weight that each feature starts with, unless the learner is told otherwise.
  struct TDLAB_Slice_f64 initial_weights;
} TDLAB_FeatureTable;

// All that the host knows of an environment. An array that does not apply is empty.
typedef struct TDLAB_Description {
  // The number of states, terminal ones left out.
  uint32_t states;
  // The number of actions.
  uint32_t actions;
  // `HAS_STREAMS`; without a model, `EPISODIC`; for a recording, `OFF_POLICY`.
  uint32_t flags;
  // The number of coordinates that a state has.
  uint32_t dimensions;
  // The discount, or NaN for none: 1 if episodic, and average reward if not.
  double gamma;
  // For a recording, which every stream replays, its steps; otherwise 0.
  uint64_t recorded_steps;
  // For a recording, its whole episodes.
  uint64_t recorded_episodes;
  // The dynamics.
  struct TDLAB_Model model;
  // The default target policy: one row for all states, or a row for each. Empty: uniform.
  struct TDLAB_Slice_f64 target;
  // The default behaviour policy, likewise. Empty: the target.
  struct TDLAB_Slice_f64 behaviour;
  // `dimensions` numbers from 0 to 1 for each state.
  struct TDLAB_Slice_f64 coordinates;
  // The environment's own features, of which there are as many as initial weights.
  struct TDLAB_FeatureTable features;
  // Or its own choice among the host's features, as a scenario would write it.
  struct TDLAB_Text feature_choice;
  // A name for each state.
  struct TDLAB_Slice_Text state_names;
  // A name for each action.
  struct TDLAB_Slice_Text action_names;
} TDLAB_Description;

// What a stream of experience depends on.
typedef struct TDLAB_StreamSetup {
  // The only source of randomness.
  uint64_t seed;
  // An episode that has not ended after this many steps is truncated.
  uint64_t max_episode_steps;
  // The target policy: a row of action probabilities for each state.
  struct TDLAB_Slice_f64 target;
  // The behaviour policy, likewise.
  struct TDLAB_Slice_f64 behaviour;
} TDLAB_StreamSetup;

// One step of experience. A state is a row of the feature table.
typedef struct TDLAB_Transition {
  // The state left.
  uint32_t state;
  // The action taken.
  uint32_t action;
  // The state reached.
  uint32_t next;
  // Whether the episode ends here.
  TDLAB_Ending ending;
  // The reward.
  double reward;
  // The action's probability under the target policy, over that under the behaviour policy.
  double rho;
} TDLAB_Transition;

// An environment's functions. After `create` it is only read, by many threads at once.
// A stream is used by one thread at a time.
typedef struct TDLAB_EnvironmentTable {
  // Makes an environment. `values` last for the call.
  TDLAB_Status (*create)(struct TDLAB_Slice_Value values, struct TDLAB_Opaque **environment);
  // Returns a description, which the environment owns and keeps unchanged until `destroy`.
  const struct TDLAB_Description *(*describe)(const struct TDLAB_Opaque *environment);
  // Starts a stream. The setup's arrays and the environment last until `close`.
  TDLAB_Status (*open)(const struct TDLAB_Opaque *environment,
                       const struct TDLAB_StreamSetup *setup,
                       struct TDLAB_Opaque **stream);
  // Writes the next transitions to the host's array, and their number to `written`. Stops at
  // `capacity`, at the end of the `episodes`-th episode, or at the end of a recording.
  TDLAB_Status (*fill)(struct TDLAB_Opaque *stream,
                       struct TDLAB_Transition *transitions,
                       size_t capacity,
                       uint64_t episodes,
                       size_t *written);
  // Frees a stream.
  void (*close)(struct TDLAB_Opaque *stream);
  // Frees an environment whose streams are all closed.
  void (*destroy)(struct TDLAB_Opaque *environment);
} TDLAB_EnvironmentTable;

// The problem that a bank will face.
typedef struct TDLAB_Problem {
  // The discount; 1 under average reward.
  double gamma;
  // Any of `EPISODIC`, `OFF_POLICY`, `AVERAGE_REWARD`, `BINARY_FEATURES` and `REPORTS_ERRORS`.
  uint32_t flags;
  // The number of states.
  uint32_t states;
  // The number of features.
  uint32_t features;
  // The layout of every feature table that the bank will get.
  TDLAB_Layout layout;
} TDLAB_Problem;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Transition {
  const struct TDLAB_Transition *items;
  size_t length;
} TDLAB_Slice_Transition;

// A learner's functions. A bank is used by one thread at a time; other banks run meanwhile.
// Arguments last for the call unless it says otherwise. Output arrays are the host's, and
// have the lanes of one row side by side.
typedef struct TDLAB_LearnerTable {
  // `AVERAGE_REWARD` if that is its kind of problem; `OFF_POLICY` if it can use ratios;
  // `REPORTS_ERRORS`.
  uint32_t flags;
  // Makes a bank. `values` has each lane's parameters, lane after lane. The host also calls
  // this just to check a scenario, so leave large allocations to `reset`.
  TDLAB_Status (*create)(const struct TDLAB_Problem *problem,
                         size_t lanes,
                         struct TDLAB_Slice_Value values,
                         struct TDLAB_Opaque **bank);
  // Starts a run with nothing learned. It precedes all the calls below but `destroy`.
  // The table's arrays last until the next `reset` or `destroy`.
  TDLAB_Status (*reset)(struct TDLAB_Opaque *bank, const struct TDLAB_FeatureTable *features);
  // Learns from the next transitions. Where the host cuts the stream must not matter.
  TDLAB_Status (*learn)(struct TDLAB_Opaque *bank, struct TDLAB_Slice_Transition transitions);
  // Writes a row of predicted values for each of `states`.
  TDLAB_Status (*predict)(struct TDLAB_Opaque *bank, struct TDLAB_Slice_u32 states, double *out);
  // Writes a row of weights for each of the `count` features from `first`.
  TDLAB_Status (*weights)(struct TDLAB_Opaque *bank, uint32_t first, uint32_t count, double *out);
  // Writes one row.
  TDLAB_Status (*statistic)(struct TDLAB_Opaque *bank, TDLAB_Statistic which, double *out);
  // Takes new values, laid out as for `create`, in which only `ADJUSTABLE` ones have changed.
  // A `GROUPED` one changes only if all lanes agree on it, before and after.
  TDLAB_Status (*adjust)(struct TDLAB_Opaque *bank, struct TDLAB_Slice_Value values);
  // Frees a bank.
  void (*destroy)(struct TDLAB_Opaque *bank);
} TDLAB_LearnerTable;

// What a strategy is to search.
typedef struct TDLAB_Search {
  // How candidates are tried.
  TDLAB_Mode mode;
  // The values to choose among, increasing. Everywhere else a candidate is an index into these.
  struct TDLAB_Slice_f64 candidates;
  // The number of trials allowed or, online, the number of segments.
  uint64_t budget;
  // The only source of randomness.
  uint64_t seed;
} TDLAB_Search;

// A candidate, and where to run it.
typedef struct TDLAB_Request {
  // An index into the candidates.
  uint32_t candidate;
  // In trials a stream: equal numbers give equal experience. Online a slot.
  uint32_t place;
  // The strategy's own note, which comes back with the loss.
  uint64_t tag;
} TDLAB_Request;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Request {
  const struct TDLAB_Request *items;
  size_t length;
} TDLAB_Slice_Request;

// What a request led to.
typedef struct TDLAB_Observation {
  // The request that earned the loss.
  struct TDLAB_Request request;
  // The objective, where less is better. Infinity if the learner diverged; never NaN.
  double loss;
  // The loss's weight in a fair mean: the steps behind a pooled objective, otherwise 1.
  double weight;
} TDLAB_Observation;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Observation {
  const struct TDLAB_Observation *items;
  size_t length;
} TDLAB_Slice_Observation;

// A strategy's functions. An instance makes one search, on one thread at a time.
// Arguments last for the call.
typedef struct TDLAB_StrategyTable {
  // Starts a search.
  TDLAB_Status (*create)(struct TDLAB_Slice_Value values,
                         const struct TDLAB_Search *search,
                         struct TDLAB_Opaque **strategy);
  // Gives the next requests, in an array that the strategy keeps until its next call.
  // In trials: no more than the budget has left, and none to finish early.
  // Online: one for each slot that is to live on. A new slot starts with nothing learned.
  TDLAB_Status (*ask)(struct TDLAB_Opaque *strategy, struct TDLAB_Slice_Request *requests);
  // Follows each `ask`. In trials it answers every request, in order. Online a loss can be
  // for an earlier request, or be left out because the segment measured nothing.
  TDLAB_Status (*tell)(struct TDLAB_Opaque *strategy, struct TDLAB_Slice_Observation observations);
  // Writes the best candidate so far and, online, the living slot to use. Changes nothing.
  TDLAB_Status (*recommend)(const struct TDLAB_Opaque *strategy, struct TDLAB_Request *choice);
  // Asks the strategy to stream its state through the host's `diagnostic`. Changes nothing.
  TDLAB_Status (*diagnose)(const struct TDLAB_Opaque *strategy);
  // Frees a strategy.
  void (*destroy)(struct TDLAB_Opaque *strategy);
} TDLAB_StrategyTable;

// An addition to the ABI. Whoever does not know the name ignores it, and never reads its data.
typedef struct TDLAB_Extension {
  // A name with a revision, such as `example.org/snapshots/1`.
  struct TDLAB_Text name;
  // What the name determines: an `Envelope`, for the names that start with `tdlab/`.
  const struct TDLAB_Opaque *data;
} TDLAB_Extension;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Extension {
  const struct TDLAB_Extension *items;
  size_t length;
} TDLAB_Slice_Extension;

// One plugin. Exactly one of its three tables is not null, and no function in that table is.
// Only a plugin that an extension defines has no table.
typedef struct TDLAB_Plugin {
  // What a scenario writes after `use:`. Lower-case letters, digits and hyphens.
  struct TDLAB_Text name;
  // The plugin's own version.
  struct TDLAB_Text version;
  // One line for `tdlab plugin list`.
  struct TDLAB_Text summary;
  // Its parameters. `create` receives values in this order.
  struct TDLAB_Slice_Parameter parameters;
  // Set for an environment.
  const struct TDLAB_EnvironmentTable *environment;
  // Set for a learner.
  const struct TDLAB_LearnerTable *learner;
  // Set for a strategy.
  const struct TDLAB_StrategyTable *strategy;
  // The plugin's extensions.
  struct TDLAB_Slice_Extension extensions;
} TDLAB_Plugin;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Plugin {
  const struct TDLAB_Plugin *items;
  size_t length;
} TDLAB_Slice_Plugin;

// What a library holds. It and all that it points to never change and are never freed.
typedef struct TDLAB_Library {
  // The `ABI_VERSION` that the library was built for. First in every version of the ABI.
  uint32_t abi_version;
  // The size of this structure in bytes. Second in every version of the ABI.
  uint32_t size;
  // Rust: this structure's `abi_stable` type layout, which the host checks. Otherwise null.
  const struct TDLAB_Opaque *layout;
  // The library's plugins.
  struct TDLAB_Slice_Plugin plugins;
} TDLAB_Library;

// What the host offers. Call these only during a call from the host, on the calling thread.
typedef struct TDLAB_Host {
  // The host's `ABI_VERSION`.
  uint32_t abi_version;
  // The size of this structure in bytes.
  uint32_t size;
  // Sends a line to the user's log. The host copies the text.
  void (*log)(TDLAB_Level level, struct TDLAB_Text message);
  // Streams a named piece of state. The host copies both arguments.
  void (*diagnostic)(struct TDLAB_Text name, struct TDLAB_Slice_f64 values);
  // The host's extensions.
  struct TDLAB_Slice_Extension extensions;
} TDLAB_Host;

// Called once, after loading. The host and the library both stay valid until the process ends.
typedef const struct TDLAB_Library *(*TDLAB_Entry)(const struct TDLAB_Host *host);

// What the `data` of an extension that tdlab defines points to. It lets the reader check a
// structure before reading it. It and its content never change and are never freed.
typedef struct TDLAB_Envelope {
  // The size of the extension's structure in bytes.
  size_t size;
  // Rust: that structure's `abi_stable` type layout. Otherwise null.
  const struct TDLAB_Opaque *layout;
  // The structure. Null where a plugin only states what it expects of the host's extension.
  const struct TDLAB_Opaque *content;
} TDLAB_Envelope;

// `tdlab/requires/1`, on a plugin: the extensions without which it must not be used.
typedef struct TDLAB_Requires {
  // Each names an extension of the plugin's, or one of the host's.
  struct TDLAB_Slice_Text names;
} TDLAB_Requires;

// `tdlab/supported/1`, on the host. A host without it reads no extension, `Requires` included.
typedef struct TDLAB_Supported {
  // The extensions that the host reads from plugins.
  struct TDLAB_Slice_Text names;
} TDLAB_Supported;

// `tdlab/citation/1`, on a plugin: the work that it implements.
typedef struct TDLAB_Citation {
  // The authors, title and year, on one line.
  struct TDLAB_Text text;
} TDLAB_Citation;

// The problem that a bank of control learners will face.
typedef struct TDLAB_ControlProblem {
  // As for prediction, and perhaps with those two flags. With continuous observations, `states` is 0.
  struct TDLAB_Problem problem;
  // The number of actions.
  uint32_t actions;
  // The (feature, value) entries that a state has.
  uint32_t entries;
  // The weight that each feature starts with, for every action.
  struct TDLAB_Slice_f64 initial_weights;
} TDLAB_ControlProblem;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_Phase {
  const TDLAB_Phase *items;
  size_t length;
} TDLAB_Slice_Phase;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_u8 {
  const uint8_t *items;
  size_t length;
} TDLAB_Slice_u8;

// The state of each lane. Each array is rows, with the lanes side by side.
typedef struct TDLAB_LaneStates {
  // A row of features for each entry. A lane repeats a feature only with the value 0.
  struct TDLAB_Slice_u32 indices;
  // Their values, likewise. Empty unless the problem `HAS_VALUES`.
  struct TDLAB_Slice_f64 values;
  // A row for each action, with 1 where the state offers it and 0 where not. Empty unless
  // the problem `LIMITS_ACTIONS`.
  struct TDLAB_Slice_u8 offered;
} TDLAB_LaneStates;

// What has just happened in each lane.
typedef struct TDLAB_LaneSteps {
  // Where a lane is `STARTING`, only `next` has a meaning.
  struct TDLAB_Slice_Phase phases;
  // The states left.
  struct TDLAB_LaneStates states;
  // The actions taken there.
  struct TDLAB_Slice_u32 actions;
  // The rewards.
  struct TDLAB_Slice_f64 rewards;
  // The states reached. After `TERMINATED` it has no meaning, but is still a valid state.
  struct TDLAB_LaneStates next;
} TDLAB_LaneSteps;

// `tdlab/control/1`, on a plugin with no table: a learner that acts. A bank is used by one thread
// at a time. No lane's numbers may depend on another's, or on which lane it is.
typedef struct TDLAB_ControlTable {
  // `AVERAGE_REWARD` if that is its kind of problem.
  uint32_t flags;
  // Makes a bank of idle lanes. `values` are one configuration's, and every run in the bank has
  // the same but for the `PER_LANE` ones. The host also calls this just to check a
  // configuration, so leave large allocations to `start`.
  TDLAB_Status (*create)(const struct TDLAB_ControlProblem *problem,
                         size_t lanes,
                         struct TDLAB_Slice_Value values,
                         struct TDLAB_Opaque **bank);
  // Starts a run in one lane, with nothing learned. The seed is its only source of randomness.
  TDLAB_Status (*start)(struct TDLAB_Opaque *bank,
                        size_t lane,
                        uint64_t seed,
                        struct TDLAB_Slice_Value values);
  // Learns from each lane's step, and writes the action to take in `next`, or `DIVERGED`.
  // After an episode's last step the action is not taken, and the lane is next `STARTING`.
  TDLAB_Status (*act)(struct TDLAB_Opaque *bank,
                      const struct TDLAB_LaneSteps *steps,
                      uint32_t *actions);
  // Writes a started lane's weights: for each feature, one for each action. Its greedy policy
  // takes the action whose weights, times the state's features, come to the most.
  TDLAB_Status (*weights)(struct TDLAB_Opaque *bank, size_t lane, double *out);
  // Writes one number about a started lane.
  TDLAB_Status (*statistic)(struct TDLAB_Opaque *bank,
                            size_t lane,
                            TDLAB_Statistic which,
                            double *out);
  // Frees a bank.
  void (*destroy)(struct TDLAB_Opaque *bank);
} TDLAB_ControlTable;

// What the copies of an environment report.
typedef struct TDLAB_Space {
  // The least value of each number in an observation, for features to go by. An observation
  // may pass it. Empty if states are numbered; otherwise the description has 0 states.
  struct TDLAB_Slice_f64 low;
  // The greatest, likewise.
  struct TDLAB_Slice_f64 high;
} TDLAB_Space;

// The host's arrays for one step of all the copies. Each has the lanes of a row side by side.
typedef struct TDLAB_Moves {
  // Read and written. A copy that was `STARTING` or `CONTINUING` takes its action, and becomes
  // an `Ending`. One that was `TERMINATED` or `TRUNCATED` starts an episode, and becomes
  // `STARTING` with a reward of 0. Nothing is written for one that is `IDLE`.
  TDLAB_Phase *phases;
  // The actions.
  const uint32_t *actions;
  // The rewards.
  double *rewards;
  // If states are numbered, the states reached. A copy that terminates leaves its own as it is.
  uint32_t *states;
  // If not, a row for each number in an observation.
  double *observations;
  // Null, or a row for each action: its chance, at those observations, under the policy that
  // prediction follows by default.
  double *policy;
} TDLAB_Moves;

// `tdlab/copies/1`, on an environment. A set of copies is used by one thread at a time.
// No copy's steps may depend on another's, or on which lane it is in.
typedef struct TDLAB_CopiesTable {
  // Returns the space, which the environment owns and keeps unchanged until `destroy`. Null if
  // this environment has no copies, as when it is only a model or a recording.
  const struct TDLAB_Space *(*space)(const struct TDLAB_Opaque *environment);
  // Makes idle copies. The environment lasts until `close`.
  TDLAB_Status (*open)(const struct TDLAB_Opaque *environment,
                       size_t lanes,
                       struct TDLAB_Opaque **copies);
  // Makes one copy as new. The seed is its only source of randomness.
  TDLAB_Status (*start)(struct TDLAB_Opaque *copies, size_t lane, uint64_t seed);
  // Moves every copy on.
  TDLAB_Status (*step)(struct TDLAB_Opaque *copies, const struct TDLAB_Moves *moves);
  // Frees the copies.
  void (*close)(struct TDLAB_Opaque *copies);
} TDLAB_CopiesTable;

// What the host needs to match the user's other tables, of policies and features, to the states.
typedef struct TDLAB_StateNotes {
  // 1 if states are numbered from 1, so that state 0 is only a gap; otherwise 0.
  uint32_t first_state;
  // What the user calls the states in which episodes only end.
  struct TDLAB_Slice_Text terminal_names;
  // If the states are real-valued observations, for which the user must choose features: where
  // the first is, such as `log.csv:2`. Otherwise empty.
  struct TDLAB_Text first_observation;
} TDLAB_StateNotes;

// `tdlab/state-notes/1`, on an environment.
typedef struct TDLAB_StateNotesTable {
  // Returns the notes, which the environment owns and keeps unchanged until `destroy`. Null if
  // its states do not come from a user's table.
  const struct TDLAB_StateNotes *(*notes)(const struct TDLAB_Opaque *environment);
} TDLAB_StateNotesTable;

// A parameter that is to be chosen.
typedef struct TDLAB_SearchAxis {
  // Its name.
  struct TDLAB_Text name;
  // The values to choose among, increasing.
  struct TDLAB_Slice_f64 values;
} TDLAB_SearchAxis;

// A borrowed array. `items` may be null when `length` is 0.
typedef struct TDLAB_Slice_SearchAxis {
  const struct TDLAB_SearchAxis *items;
  size_t length;
} TDLAB_Slice_SearchAxis;

// What a strategy is told beyond its `Search`.
typedef struct TDLAB_SearchDetails {
  // A candidate is one value of each. They are numbered with the last changing fastest. If there
  // are several, the search's own `candidates` are only those numbers.
  struct TDLAB_Slice_SearchAxis axes;
  // Any of `CAN_HAND_OVER`, `LOSSES_COME_LATE` and `OWN_EXPERIENCE`.
  uint32_t flags;
} TDLAB_SearchDetails;

// Online, how the latest requests are to be carried out.
typedef struct TDLAB_Round {
  // The segments that they hold for, from 1. With more than one, each loss is over all of them,
  // and is for the latest request even if the objective comes late.
  uint64_t segments;
  // Empty, or for each slot the one whose weights it first takes over. That one keeps its own.
  struct TDLAB_Slice_u32 sources;
} TDLAB_Round;

// `tdlab/search/1`, on a strategy.
typedef struct TDLAB_SearchTable {
  // Any of `SEVERAL_PARAMETERS` and `KEEPS_SLOTS`.
  uint32_t flags;
  // Starts a search, in place of the `create` in the strategy's table.
  TDLAB_Status (*create)(struct TDLAB_Slice_Value values,
                         const struct TDLAB_Search *search,
                         const struct TDLAB_SearchDetails *details,
                         struct TDLAB_Opaque **strategy);
  // Online, follows each `ask`. The strategy keeps the array until its next call.
  TDLAB_Status (*round)(struct TDLAB_Opaque *strategy, struct TDLAB_Round *round);
} TDLAB_SearchTable;

// `tdlab/steering/1`, on a learner. It has the `create` of its kind, and the other is null. The bank
// is used and freed like any other.
typedef struct TDLAB_SteeringTable {
  // Makes a bank of prediction that can be steered.
  TDLAB_Status (*create)(const struct TDLAB_Problem *problem,
                         size_t lanes,
                         struct TDLAB_Slice_Value values,
                         struct TDLAB_Opaque **bank);
  // Makes one of control. A lane of it may be `IDLE` for a while, at any point of its run, and
  // then goes on as if it had not been.
  TDLAB_Status (*create_control)(const struct TDLAB_ControlProblem *problem,
                                 size_t lanes,
                                 struct TDLAB_Slice_Value values,
                                 struct TDLAB_Opaque **bank);
  // Takes each lane's values, lane after lane. Only `ADJUSTABLE` ones have changed, but in any way.
  // `sources` is empty, or has for each lane the one whose weights and reward rate it takes over.
  // That one keeps its own.
  TDLAB_Status (*steer)(struct TDLAB_Opaque *bank,
                        struct TDLAB_Slice_Value values,
                        struct TDLAB_Slice_u32 sources);
} TDLAB_SteeringTable;

// `tdlab/probabilities/1`, on a learner that predicts. The host refuses it experience that has none.
typedef struct TDLAB_ProbabilitiesTable {
  // Called in place of the `learn` in its table. For each transition, `behaviour` has the action's
  // probability under the behaviour policy. Times `rho`, that is the target policy's.
  TDLAB_Status (*learn)(struct TDLAB_Opaque *bank,
                        struct TDLAB_Slice_Transition transitions,
                        struct TDLAB_Slice_f64 behaviour);
} TDLAB_ProbabilitiesTable;

// `tdlab/recorded-probabilities/1`, on an environment.
typedef struct TDLAB_RecordedProbabilitiesTable {
  // Writes, for each step of a recording, the action's probability under the behaviour policy; or
  // none, if they are unknown. The environment keeps the array unchanged until `destroy`.
  TDLAB_Status (*behaviour)(const struct TDLAB_Opaque *environment, struct TDLAB_Slice_f64 *out);
} TDLAB_RecordedProbabilitiesTable;

// `tdlab/curves/1`, on a learner of either kind.
typedef struct TDLAB_Curves {
  // What a scenario writes under `measure.metrics`. Lower-case letters, digits and hyphens.
  struct TDLAB_Slice_Text names;
} TDLAB_Curves;

// `tdlab/context/1`, on a plugin that shares its functions with others, as those of an interpreter do.
typedef struct TDLAB_PluginContext {
  // Before it calls any `create` of this plugin, the host puts this in the place for the handle.
  const struct TDLAB_Opaque *pointer;
} TDLAB_PluginContext;

// What the host needs to run an environment, and to know its stored runs again.
typedef struct TDLAB_EnvironmentDetails {
  // The steps after which the host truncates an episode, unless the scenario says; 0 for never.
  uint64_t max_episode_steps;
  // Empty, or text that changes whenever the environment does for a reason other than its
  // parameters and its library. Stored runs are used only while it is the same.
  struct TDLAB_Text fingerprint;
} TDLAB_EnvironmentDetails;

// `tdlab/environment-details/1`, on an environment.
typedef struct TDLAB_EnvironmentDetailsTable {
  // Writes the details. The environment keeps their text unchanged until `destroy`.
  TDLAB_Status (*details)(const struct TDLAB_Opaque *environment,
                          struct TDLAB_EnvironmentDetails *out);
} TDLAB_EnvironmentDetailsTable;

// The call did its work.
#define TDLAB_OK 0

// The user asked for something that the plugin cannot do.
#define TDLAB_REFUSED 1

// The plugin has a fault. The host will do nothing more with the instance but destroy it.
#define TDLAB_FAILED 2

// The reason for a `REFUSED` or `FAILED` status.
#define TDLAB_ERROR 1

// Shown by default.
#define TDLAB_WARNING 2

// Shown with `-v`.
#define TDLAB_INFO 3

// Shown with `-vv`.
#define TDLAB_DEBUG 4

// The lane has taken no step, and is in the first state of an episode.
#define TDLAB_STARTING 3

// The lane has no run. Its numbers are valid but mean nothing, and its action is not read.
#define TDLAB_IDLE 4

// The statistic that is a learner's first curve. The others follow it in order.
#define TDLAB_FIRST_CURVE 65536

// The episode goes on from `next`.
#define TDLAB_CONTINUING 0

// The episode is over and nothing follows: `next` has no meaning, but is still a valid state.
#define TDLAB_TERMINATED 1

// The episode was cut short at `next`, whose value still counts.
#define TDLAB_TRUNCATED 2

// No promise.
#define TDLAB_SPARSE 0

// Every row has one entry, of value 1.
#define TDLAB_ONE_HOT 1

// Every row has every feature, in order.
#define TDLAB_DENSE 2

// The estimate of the reward rate.
#define TDLAB_REWARD_RATE 0

// The sum of the learner's own squared errors since this was last read. Reading clears it.
#define TDLAB_SQUARED_ERRORS 1

// The number of those errors since this was last read. Reading clears it.
#define TDLAB_ERROR_COUNT 2

// The λ of the TD fixed point that the learner aims at; NaN if it has none.
#define TDLAB_FIXED_POINT_LAMBDA 3

// A finite number, in `number`.
#define TDLAB_REAL 0

// A whole number, in `number`.
#define TDLAB_INTEGER 1

// True or false, as 1 or 0 in `number`.
#define TDLAB_BOOLEAN 2

// Text, in `text`. If there are `choices` it is one of them, whose position is in `number`.
#define TDLAB_TEXT 3

// A text file, which the host reads: its name in `text`, and its content as the only item.
#define TDLAB_TEXT_FILE 4

// One or more pieces of text, in `items`. A list given to it is not a sweep.
#define TDLAB_TEXT_LIST 5

// Each request is a fresh learner on a numbered stream of experience.
#define TDLAB_TRIALS 0

// Each request is the next segment of the one stream, for the living learner in a numbered slot.
#define TDLAB_ONLINE 1

#endif  /* TDLAB_H */
