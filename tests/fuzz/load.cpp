// libFuzzer's entry point for the loader: `make fuzz`. The C++ tests call it too.
#include <cstdint>
#include <cstdlib>
#include <ftrl/ftrl.hpp>
#include <sstream>

#include "model/model.hpp"

namespace {

constexpr std::size_t kVersionPlace = 8, kHeaderSize = 24;
constexpr std::uint8_t kFirstModelTag = 128;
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
bool has_large_dim(std::string_view file, std::size_t place) {
  return file.size() >= kHeaderSize + place + 4 &&
         ftrl::detail::ByteReader(file.substr(kHeaderSize + place)).get<std::uint32_t>() > kMostDim;
}

template <class Model>
void use_table_model(Model& model) {
  const ftrl::Row row{{"town", "Ely"},
                      {"hour", 3},
                      {"temp", -4.5},
                      {"at", "2024-05-17"},
                      {"n", 77},
                      {"note", "late again"},
                      {"tags", ftrl::Value::List{"a", 2}}};
  attempt([&] { return model.predict_one(row); });
  attempt([&] { return model.explain(row); });
  if constexpr (std::is_same_v<Model, ftrl::TableClassifier>) {
    attempt([&] { model.add_classes({std::int64_t{77}}); });
    attempt([&] { model.learn_one(row, model.predict_one(row)); });
  }
  if constexpr (std::is_same_v<Model, ftrl::TableRegressor>)
    attempt([&] {
      for (const double y : {2.0, 1e9, 1e9}) model.learn_one(row, y);
    });
  if constexpr (requires { model.snapshot(); })
    attempt([&] { return model.snapshot().predict_one(row); });
}

void use_forecaster(ftrl::Mixture& mix) {
  const std::vector<double> rows(3 * mix.dim(), 0.5);
  for (const ftrl::Key& key : mix.waiting()) mix.resolve(key, 1);
  mix.learn(rows, std::vector{1.0, 2.0, 3.0}, {.actions = true, .regret = true});
}

void use_forecaster(ftrl::QuantileTracker& tracker) {
  for (const ftrl::Key& key : tracker.waiting()) tracker.resolve(key, 1);
  tracker.learn(std::vector{1.0, 2.0, 3.0});
}

void use_forecaster(ftrl::Panel& panel) {
  const std::vector<ftrl::Key> keys{7, "seven", 7};
  const std::vector<double> rows{0, 1, 4, 2, 1, 0, 0, 3, 1};
  const auto y = std::span(rows).first(3);
  for (const auto& [key, id] : panel.waiting())
    panel.resolve(std::vector{key}, std::vector{id}, y.first(1));
  attempt([&] { panel.learn(keys, rows, y); });
  attempt([&] { panel.learn(keys, y); });
  attempt([&] { panel.run(keys, rows); });
  attempt([&] { return panel.predict(keys, rows); });
}

template <class Model>
void load_and_use_as(const std::string& file) {
  attempt([&] {
    std::istringstream in(file);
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

void load_and_use(const std::string& file) {
  if (file.size() < kHeaderSize + 2) return;
  const auto is = [&](std::size_t place, std::string_view name) {
    const auto all = ftrl::detail::model_classes();
    return (*std::ranges::find(all, name, &ftrl::detail::ModelClass::name))->tag ==
           static_cast<std::uint8_t>(file[kHeaderSize + place]);
  };
  const auto try_as = [&]<class Model>(bool is_small) {
    if (is_small && is(0, Model::kName)) load_and_use_as<Model>(file);
  };
  const bool has_small_learner = !has_large_dim(file, file[kVersionPlace] < 3 ? 3 : 2);
  try_as.operator()<ftrl::TableClassifier>(has_small_learner);
  try_as.operator()<ftrl::TableRegressor>(has_small_learner);
  try_as.operator()<ftrl::ClassifierSnapshot>(true);
  try_as.operator()<ftrl::RegressorSnapshot>(true);
  try_as.operator()<ftrl::Snapshot>(true);
  try_as.operator()<ftrl::QuantileTracker>(true);
  try_as.operator()<ftrl::Panel>(!has_large_dim(file, 2) || is(1, ftrl::QuantileTracker::kName));
  try_as.operator()<ftrl::Mixture>(!has_large_dim(file, 1));
  if (has_large_dim(file, 1) || static_cast<std::uint8_t>(file[kHeaderSize]) >= kFirstModelTag)
    return;
  attempt([&] {
    std::istringstream in(file);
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
  ftrl::detail::ByteWriter file = ftrl::detail::begin_checkpoint();
  file.bytes += bytes.substr(kHeaderSize, size - kHeaderSize - 4);
  load_and_use(ftrl::detail::seal_checkpoint(file, data[kVersionPlace]));
  return 0;
}
