// libFuzzer's entry point for the loader: `make fuzz`. The C++ tests call it too.
#include <cstdint>
#include <cstdlib>
#include <ftrl/ftrl.hpp>
#include <sstream>

#include "saving/payload.hpp"

namespace {

constexpr std::size_t kHeaderSize = 24;
constexpr std::size_t kMostDim = 300;

std::string saved(const auto& learner) {
  std::ostringstream out;
  learner.save(out);
  return out.str();
}

/// Only the library's own errors may come out.
template <class Body>
void attempt(Body&& body) {
  try {
    body();
  } catch (const std::invalid_argument&) {
    return;
  } catch (const std::overflow_error&) {
    return;
  }
}

/// A valid file may ask for a large learner, which would only slow the search.
bool has_large_dim(std::string_view frame, std::size_t place) {
  return frame.size() >= kHeaderSize + place + 4 &&
         ftrl::detail::ByteReader(frame.substr(kHeaderSize + place)).get<std::uint32_t>() >
             kMostDim;
}

template <class Model>
void use_table_model(Model& model) {
  const ftrl::Row row{{"town", "Ely"},
                      {"hour", 3},
                      {"temp", -4.5},
                      {"note", "late again"},
                      {"tags", ftrl::Value::List{"a", 2}}};
  attempt([&] { return model.predict_one(row); });
  attempt([&] { return model.explain(row); });
  if constexpr (std::is_same_v<Model, ftrl::TableClassifier>) {
    attempt([&] { model.add_classes({std::int64_t{77}}); });
    attempt([&] { model.learn_one(row, model.predict_one(row)); });
  }
  if constexpr (std::is_same_v<Model, ftrl::TableRegressor>)
    attempt([&] { model.learn_one(row, 2); });
  if constexpr (requires { model.snapshot(); })
    attempt([&] { return model.snapshot().predict_one(row); });
}

void use_forecaster(ftrl::Mixture& mix) {
  const std::vector<double> rows(3 * mix.dim(), 0.5);
  for (const ftrl::Key& key : mix.waiting()) mix.resolve(key, 1);
  mix.learn(rows, std::vector{1.0, 2.0, 3.0}, {.actions = true, .regret = true});
}

void use_forecaster(ftrl::QuantileTracker& tracker) { tracker.learn(std::vector{1.0, 2.0, 3.0}); }

void use_forecaster(ftrl::Panel& panel) {
  const std::vector<ftrl::Key> keys{7, "seven", 7};
  const std::vector<double> rows{0, 1, 4, 2, 1, 0, 0, 3, 1};
  const auto y = std::span(rows).first(3);
  attempt([&] { panel.learn(keys, rows, y); });
  attempt([&] { panel.learn(keys, y); });
  attempt([&] { panel.run(keys, rows); });
  attempt([&] { return panel.predict(keys, rows); });
}

template <class Model>
void load_and_use_as(const std::string& frame) {
  attempt([&] {
    std::istringstream in(frame);
    auto model = ftrl::load_as<Model>(in);
    std::istringstream again(saved(model));
    if (saved(ftrl::load_as<Model>(again)) != again.str()) std::abort();
    if constexpr (std::is_same_v<Model, ftrl::Snapshot>) {
      attempt([&] { return model.predict_one(std::vector{1.0}, std::vector{0}); });
      if (model.dim() <= kMostDim)
        attempt([&] { return model.predict_one(std::vector(model.dim(), 0.5)); });
    } else if constexpr (requires { use_forecaster(model); }) {
      use_forecaster(model);
    } else {
      use_table_model(model);
    }
  });
}

void load_and_use(const std::string& frame) {
  using namespace ftrl::detail;
  const auto tag = static_cast<std::uint8_t>(frame.size() > kHeaderSize ? frame[kHeaderSize] : 0);
  if (tag == kClassifierTag && !has_large_dim(frame, 3))
    load_and_use_as<ftrl::TableClassifier>(frame);
  if (tag == kRegressorTag && !has_large_dim(frame, 3))
    load_and_use_as<ftrl::TableRegressor>(frame);
  if (tag == kClassifierSnapshotTag) load_and_use_as<ftrl::ClassifierSnapshot>(frame);
  if (tag == kRegressorSnapshotTag) load_and_use_as<ftrl::RegressorSnapshot>(frame);
  if (tag == kSnapshotTag) load_and_use_as<ftrl::Snapshot>(frame);
  if (tag == kTrackerTag) load_and_use_as<ftrl::QuantileTracker>(frame);
  if (tag == kPanelTag && (!has_large_dim(frame, 2) ||
                           static_cast<std::uint8_t>(frame[kHeaderSize + 1]) == kTrackerTag))
    load_and_use_as<ftrl::Panel>(frame);
  if (has_large_dim(frame, 1)) return;
  if (tag == kMixtureTag) load_and_use_as<ftrl::Mixture>(frame);
  attempt([&] {
    std::istringstream in(frame);
    ftrl::Learner learner = ftrl::load(in);
    std::istringstream again(saved(learner));
    if (saved(ftrl::load(again)) != again.str()) std::abort();

    const std::vector<double> row(learner.dim(), 0.5);
    attempt([&] { return learner.regret_bound(learner.action()); });
    attempt([&] { learner.step(row); });
    attempt([&] { learner.run(std::vector<double>(9 * row.size(), -0.25), {.actions = true}); });
    attempt(
        [&] { learner.learn_one(std::vector{1.0}, std::vector{0}, 1, ftrl::losses::Logistic()); });
    attempt([&] { learner.learn_one(row, 1, ftrl::losses::Absolute()); });
    attempt([&] { learner.learn_one(row, 1, ftrl::losses::Squared()); });
    attempt([&] { return learner.predict_one(row); });
    attempt([&] { return learner.regret(); });
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  load_and_use(bytes);
  if (size < kHeaderSize + 4) return 0;
  // Again with the checksums put right, to reach what lies behind them.
  ftrl::detail::ByteWriter frame = ftrl::detail::begin_frame();
  frame.bytes += bytes.substr(kHeaderSize, size - kHeaderSize - 4);
  for (std::uint32_t version = 1; version <= ftrl::detail::kLatestVersion; ++version)
    load_and_use(ftrl::detail::seal_frame(frame, version));
  return 0;
}
