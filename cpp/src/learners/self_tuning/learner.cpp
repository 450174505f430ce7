// Three copies of NormalizedFTRL's damped step, at three rates, mixed online by ML-Poly. No regret
// bound is claimed for it; docs/algorithms.md has the method.
#include "learners/self_tuning/learner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "learners/self_tuning/records.hpp"
#include "parts/losses.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {
namespace {

constexpr size_t kMostTiles = 4096;
constexpr size_t kMostTuningSlots = size_t{1} << 28U;
/// The unit of a regression that has seen no error yet.
constexpr double kLeastUnit = 0x1p-900;

using TuningNumbers = std::array<double, sizeof(TuningState) / sizeof(double)>;

class SelfTuningLearner final : public TableLearner {
 public:
  SelfTuningLearner(size_t slots, size_t outputs, std::uint64_t horizon)
      : TableLearner(all_slots(slots), outputs, false),
        records_(slots, outputs),
        kept_constants_(outputs),
        horizon_(horizon == 0 ? kInfinity : static_cast<double>(horizon)) {}

  void locate(std::span<std::int32_t> slots) override { records_.locate(slots); }

  Stop learn(const TableRows& rows, const Sinks& out) override {
    const Labels& labels = rows.labels;
    const bool has_unit = labels.loss != LossKind::kLogistic && labels.loss != LossKind::kPoisson;
    if (has_unit && state_.learned == 0) state_.unit = kLeastUnit;
    size_t longest = 0;
    for (size_t r = 0; r < rows.count; ++r)
      longest = std::max(longest, rows.offsets[r + 1] - rows.offsets[r]);
    const size_t work = kViewDoubles * outputs_ + (5 * outputs_ + 2) * (longest + kRowStep);
    if (work > work_.size()) work_ = Buffer::scratch(2 * work);
    const TuningRun run{records_.table(),
                        &state_,
                        kept_constants_.data(),
                        horizon_,
                        has_unit,
                        work_.data(),
                        work_.data() + kViewDoubles * outputs_};
    for (size_t done = 0;;) {
      TableRows rest = rows;
      rest.offsets += done;
      rest.served += done;
      rest.step_weights += done;
      rest.held += done;
      rest.count -= done;
      rest.labels = from_row(labels, done, outputs_);
      done += FTRL_KERNELS(kTuningKernels)
                  .play(run, rest, {out.losses + done, nullptr, out.predictions + done * outputs_});
      if (done == rows.count) return {done, Fault::kNone};
      change_unit(std::ldexp(1.0, std::ilogb(rows.held[done] - labels.offsets[done])));
    }
  }

  std::shared_ptr<TableLearner> add_outputs(size_t outputs) override {
    records_.add_outputs(outputs);
    if (outputs_ == 1) kept_constants_.insert(kept_constants_.begin(), 0);
    kept_constants_.resize(outputs);
    outputs_ = outputs;
    state_.epoch_end = 0;
    return nullptr;
  }

  void margins(const SparseBatch& rows, double* out) const override {
    thread_local std::vector<double> blocks;
    if (outputs_ == 1) {
      const std::span slots(rows.indices + rows.offsets[0],
                            rows.indices + rows.offsets[rows.count]);
      blocks.resize(slots.size());
      records_.prefetch(slots);
      std::ranges::transform(slots, blocks.begin(),
                             [&](std::int32_t slot) { return served(*records_[slot]); });
      serving_kernels().sparse_margins(rows, blocks.data(), nullptr, out);
      for (size_t r = 0; r < rows.count; ++r) out[r] += state_.correction;
      return;
    }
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
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override {
    return {served(records_[slot][output]), 0};
  }
  [[nodiscard]] double intercept(size_t /*output*/) const override { return state_.correction; }

  [[nodiscard]] FrozenWeights frozen() const override {
    std::vector<std::int32_t> slots = records_.in_use();
    std::vector<double> blocks((slots.size() + 1) * outputs_, state_.correction);
    double* next = blocks.data();
    for (const std::int32_t slot : slots) next = serve(slot, next);
    slots.push_back(static_cast<std::int32_t>(dim_));
    return {dim_, outputs_, false, std::move(slots), blocks};
  }

  void write(ByteWriter& out) const override {
    out.doubles(std::bit_cast<TuningNumbers>(state_));
    out.doubles(kept_constants_);
    records_.write(out);
  }
  void read(ByteReader& in) override {
    TuningNumbers numbers{};
    in.doubles(numbers);
    in.doubles(kept_constants_);
    state_ = std::bit_cast<TuningState>(numbers);
    const auto within = [](std::span<const double> values, double least, double most) {
      return std::ranges::all_of(values, [=](double v) { return v >= least && v <= most; });
    };
    if (!within(numbers, -1e150, 1e150) || !within(kept_constants_, -1e101, 1e101) ||
        !within(state_.mix, 0, 2 * kStretch) || std::ranges::max(state_.mix) < 0.25 ||
        !within(state_.variance, 0, 1e150) || !within({&state_.unit, 1}, kLeastUnit, 1e101) ||
        state_.typical_error < 0 || !is_count(state_.learned) || !is_count(state_.epoch) ||
        state_.epoch > 0x1p24)
      refuse("the learner's state is out of range");
    records_.read(in);
  }

 private:
  /// With the bits of the kernel's.
  [[nodiscard]] double served(const SlotRecord& record) const {
    const auto part = [&](size_t l) {
      return static_cast<float>(state_.mix[l]) * record.weights[l];
    };
    return state_.unit * (part(0) + part(1) + part(2));
  }
  /// Writes a slot's weight for each output, and returns their end.
  double* serve(std::int32_t slot, double* out) const {
    return std::ranges::transform(std::span(records_[slot], outputs_), out,
                                  [&](const SlotRecord& record) { return served(record); })
        .out;
  }

  void change_unit(double unit) {
    const double ratio = state_.unit / unit;
    records_.scale_weights(ratio);
    for (double& regret : state_.regret) regret *= ratio * ratio;
    for (double& variance : state_.variance) variance *= ratio * ratio * ratio * ratio;
    state_.unit = unit;
  }

  SlotRecords records_;
  TuningState state_;
  std::vector<double> kept_constants_;
  double horizon_;
  Buffer work_;
};

std::shared_ptr<TableLearner> make_self_tuning(const Settings& settings, size_t outputs) {
  const auto& chosen = own<TuningSettings>(settings);
  require_tuning_sizes(settings.dim, chosen.tiles);
  return std::make_shared<SelfTuningLearner>(settings.dim, outputs, chosen.horizon);
}

}  // namespace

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
