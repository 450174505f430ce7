#include "learners/self_tuning/learner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "learners/self_tuning/settings.hpp"
#include "parts/losses.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {
namespace {

constexpr size_t kMostTiles = 4096;
constexpr size_t kMostTuningSlots = size_t{1} << 28U;
/// The unit of a regression that has seen no error yet.
constexpr double kLeastUnit = 0x1p-900;

template <class State>
using NumbersOf = std::array<double, sizeof(State) / sizeof(double)>;

bool all_between(std::span<const double> values, double least, double most) {
  return std::ranges::all_of(values, [=](double v) { return v >= least && v <= most; });
}

template <class State>
void read_state(ByteReader& in, State& state) {
  NumbersOf<State> numbers{};
  in.doubles(numbers);
  if (!all_between(numbers, -1e150, 1e150)) refuse("the learner's state is out of range");
  state = std::bit_cast<State>(numbers);
}

std::shared_ptr<TableLearner> make_self_tuning(const Settings& settings, size_t outputs) {
  const auto& chosen = own<TuningSettings>(settings);
  require_tuning_sizes(settings.dim, chosen.tiles);
  return std::make_shared<SelfTuningLearner>(settings.dim, outputs, chosen.horizon);
}

}  // namespace

SelfTuningLearner::SelfTuningLearner(size_t slots, size_t outputs, std::uint64_t horizon)
    : TableLearner(all_slots(slots), outputs, false),
      records_(slots, outputs),
      of_outputs_(outputs),
      horizon_(horizon == 0 ? kInfinity : static_cast<double>(horizon)) {}

SelfTuningLearner::SelfTuningLearner(const SelfTuningLearner& other, const Parcel& parcel)
    : TableLearner(other),
      records_(other.records_.slots(), outputs_),
      state_(other.state_),
      of_outputs_(other.of_outputs_),
      horizon_(other.horizon_) {
  parcel.unpack(records_);
}

Stop SelfTuningLearner::learn(const TableRows& rows, const Sinks& out) {
  const Labels& labels = rows.labels;
  if (has_unit(labels.loss) && state_.learned == 0) state_.unit = kLeastUnit;
  size_t longest = 0;
  for (size_t r = 0; r < rows.count; ++r)
    longest = std::max(longest, rows.offsets[r + 1] - rows.offsets[r]);
  const size_t work = kViewDoubles * outputs_ + (5 * outputs_ + 2) * (longest + kRowStep);
  if (work > work_.size()) work_ = Buffer::scratch(2 * work);
  const TuningRun run{records_.table(), &state_,      of_outputs_.data(),
                      horizon_,         work_.data(), work_.data() + kViewDoubles * outputs_};
  for (size_t done = 0;;) {
    TableRows rest = rows;
    rest.offsets += done;
    rest.served += done;
    rest.step_weights += done;
    rest.held += done;
    rest.count -= done;
    rest.labels = from_row(labels, done, outputs_);
    done += FTRL_KERNELS(kTuningKernels).play(run, rest, out.predictions + done * outputs_);
    if (done == rows.count) break;
    change_unit(std::ldexp(1.0, std::ilogb(rows.held[done] - labels.offsets[done * outputs_])));
  }
  // No round waits for these, so they come afterwards.
  if (labels.loss == LossKind::kLogistic) {
    serving_kernels().class_losses(labels, out.predictions, rows.count, outputs_, run.work,
                                   out.losses);
  }
  return {rows.count, Fault::kNone};
}

std::shared_ptr<TableLearner> SelfTuningLearner::add_outputs(size_t outputs) {
  records_.add_outputs(outputs);
  of_outputs_.resize(outputs);
  outputs_ = outputs;
  state_.epoch_end = 0;
  return nullptr;
}

void SelfTuningLearner::margins(const SparseBatch& rows, double* out) const {
  if (outputs_ == 1) return margins_apart(rows, out);
  thread_local std::vector<double> blocks;
  for (size_t r = 0; r < rows.count; ++r) {
    blocks.resize((rows.offsets[r + 1] - rows.offsets[r] + 1) * outputs_);
    SparseBatch row = rows;
    row.offsets += r;
    row.count = 1;
    margins_by_slot(*this, row, out + r * outputs_,
                    [&, next = blocks.data()](std::int32_t slot) mutable {
                      return std::exchange(next, serve(slot, next));
                    });
  }
}

void SelfTuningLearner::margins_apart(const SparseBatch& rows, double* out) const {
  thread_local std::vector<double> weights;
  const std::span slots(rows.indices + rows.offsets[0], rows.indices + rows.offsets[rows.count]);
  weights.resize(slots.size() * outputs_);
  records_.prefetch(slots);
  const auto serve_all = [&, served = server()](size_t outputs) FTRL_INLINE {
    double* const first = weights.data();
    for (size_t k = 0; k < slots.size(); ++k) {
      const SlotRecord* const records = records_[slots[k]];
      for (size_t c = 0; c < outputs; ++c) first[c * slots.size() + k] = served(records[c]);
    }
  };
  outputs_ == 1 ? serve_all(1) : serve_all(outputs_);
  sum_apart(*this, rows, weights.data(), nullptr, out);
}

Term SelfTuningLearner::term(std::int32_t slot, size_t output) const {
  return {server()(records_[slot][output]), 0};
}

FrozenWeights SelfTuningLearner::frozen() const {
  std::vector<std::int32_t> slots = records_.in_use();
  std::vector<double> blocks((slots.size() + 1) * outputs_);
  double* next = blocks.data();
  for (const std::int32_t slot : slots) next = serve(slot, next);
  std::ranges::transform(of_outputs_, next, &OutputState::correction);
  slots.push_back(static_cast<std::int32_t>(dim_));
  return {dim_, outputs_, false, std::move(slots), blocks};
}

void SelfTuningLearner::write(ByteWriter& out) const {
  out.doubles(std::bit_cast<NumbersOf<TuningState>>(state_));
  for (const OutputState& own : of_outputs_)
    out.doubles(std::bit_cast<NumbersOf<OutputState>>(own));
  records_.write(out);
}

void SelfTuningLearner::read(ByteReader& in) {
  read_state(in, state_);
  for (OutputState& own : of_outputs_) read_state(in, own);
  const auto is_valid = [](const OutputState& own) {
    return std::abs(own.kept_constant) <= 1e101 && own.typical_error >= 0;
  };
  if (!std::ranges::all_of(of_outputs_, is_valid) || !all_between(state_.mix, 0, 2 * kStretch) ||
      std::ranges::max(state_.mix) < 0.25 || !all_between(state_.variance, 0, 1e150) ||
      !all_between({&state_.unit, 1}, kLeastUnit, 1e101) || !is_count(state_.learned) ||
      state_.mass < 0 || !is_count(state_.epoch) || state_.epoch > 0x1p24)
    refuse("the learner's state is out of range");
  records_.read(in);
}

double* SelfTuningLearner::serve(std::int32_t slot, double* out) const {
  return std::ranges::transform(std::span(records_[slot], outputs_), out, server()).out;
}

void SelfTuningLearner::change_unit(double unit) {
  const double ratio = state_.unit / unit;
  records_.scale_weights(ratio);
  for (double& regret : state_.regret) regret *= ratio * ratio;
  for (double& variance : state_.variance) variance *= ratio * ratio * ratio * ratio;
  state_.unit = unit;
}

const Family kSelfTuning = table_family_of<TuningSettings>(
    "the self-tuning learner", 127,
    {make_self_tuning, kLossSet<losses::Logistic> | kRegressionLosses});

void require_tuning_sizes(size_t slots, size_t tiles) {
  if (tiles > kMostTiles) refuse("tiles must be at most ", kMostTiles, ", but is ", tiles);
  if (slots < 1 || slots > kMostTuningSlots) refuse("slots must be from 1 to 2^28, but is ", slots);
}

std::unique_ptr<Settings> tuning_settings(const TuningOptions& options) {
  if (options.horizon == 0) refuse("horizon must be at least 1, but is 0");
  return std::make_unique<SettingsOf<TuningSettings>>(
      kSelfTuning, options.slots, TuningSettings{options.tiles, options.horizon.value_or(0)});
}

}  // namespace ftrl::detail
