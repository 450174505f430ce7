#include <atomic>
#include <numeric>
#include <sstream>
#include <thread>

#include "arrow_builder.hpp"
#include "check.hpp"
#include "tables/number_summary.hpp"

using check::bytes_of;

namespace {

arrow_builder::Stream::Formats table_formats(bool with_lists) {
  arrow_builder::Stream::Formats formats{
      {"y", "l"},    {"flag", "b"},  {"hour", "s"},  {"price", "d:9,0,32"},  {"temp", "g"},
      {"town", "u"}, {"large", "U"}, {"view", "vu"}, {"coded", "dictionary"}};
  if (with_lists) formats.emplace_back("tags", "+l");
  return formats;
}

std::vector<ftrl::Row> table_rows(std::size_t count, int classes, bool with_lists) {
  const std::vector<double> noise = check::noise(count * 10);
  const std::array texts{"",
                         "a",
                         "-7",
                         "Zürich",
                         "8 bytes.",
                         "twelve bytes",
                         "thirteen byte",
                         "x1",
                         "y22",
                         "longer than any short string is, by far"};
  std::vector<ftrl::Row> rows;
  for (std::size_t r = 0; r < count; ++r) {
    const auto pick = [&](std::size_t k, int choices) {
      return static_cast<int>((noise[10 * r + k] + 1) / 2 * choices);
    };
    ftrl::Row row{
        {"y", pick(0, classes)},       {"flag", pick(1, 2) == 1},    {"hour", pick(2, 24)},
        {"price", pick(3, 99) - 50},   {"temp", noise[10 * r + 4]},  {"town", texts[pick(0, 10)]},
        {"large", texts[pick(5, 10)]}, {"view", texts[pick(6, 10)]}, {"coded", texts[pick(7, 10)]}};
    if (with_lists)
      row.emplace_back("tags",
                       ftrl::Value::List(static_cast<std::size_t>(pick(8, 3)), texts[r % 10]));
    if (r % 3 == 2) row[1 + static_cast<std::size_t>(pick(9, with_lists ? 9 : 8))].second = {};
    rows.push_back(std::move(row));
  }
  return rows;
}

ftrl::Features table_features() {
  return ftrl::Features({.categorical = {"hour"},
                         .ignore = {"y"},
                         .crosses = {{"town", "temp"}, {"flag", "view", "coded"}}});
}

}  // namespace

TEST(sliced_and_chunked_arrow_gives_the_bits_of_its_rows) {
  for (const auto& [classes, with_lists] : {std::pair{2, false}, {2, true}, {19, false}})
    for (const bool tunes : {false, true}) {
      const std::vector<ftrl::Row> rows = table_rows(2700, classes, with_lists);
      arrow_builder::Stream stream(table_formats(with_lists), rows, {0, 300, 300, 301, 308, 2700});
      std::vector<ftrl::Label> labels(static_cast<size_t>(classes));
      std::iota(labels.begin(), labels.end(), std::int64_t{0});
      auto by_rows =
          tunes ? ftrl::TableClassifier(table_features(), labels, {.tiles = 11, .slots = 999})
                : ftrl::TableClassifier(table_features(), labels,
                                        ftrl::NormalizedFTRL(999, {.fit_intercept = true}));
      ftrl::TableClassifier by_columns = by_rows;
      std::vector<double> expected;
      for (const ftrl::Row& row : rows) {
        const std::vector<double> chances = by_rows.predict_proba_one(row);
        expected.insert(expected.end(), chances.begin(), chances.end());
        CHECK(by_rows.learn_one(row, std::get<std::int64_t>(row[0].second.get())) == chances);
      }
      CHECK(by_columns.learn(stream.get(), "y", {.threads = 2}).predictions == expected);
      CHECK(bytes_of(by_columns) == bytes_of(by_rows));
      const ftrl::ClassifierSnapshot snapshot = by_rows.snapshot();
      CHECK(snapshot.predict_proba(stream.get()) == by_rows.predict_proba(stream.get()));
      CHECK(snapshot.predict(stream.get()).back() == by_rows.predict_one(rows.back()));
      CHECK(snapshot.importances(stream.get()).size() == rows[0].size() + 1);
      CHECK(table_features().transform(stream.get(), 99).indptr.size() == rows.size() + 1);
      CHECK(stream.unreleased == 0);
    }
}

TEST(a_report_that_throws_leaves_the_model_of_the_rows_done) {
  const std::vector<ftrl::Row> rows = table_rows(70000, 2, false);
  for (const std::size_t threads : {1, 2}) {
    ftrl::TableRegressor stopped(table_features(), ftrl::losses::Squared(), {.tiles = 2});
    ftrl::TableRegressor replayed = stopped;
    std::size_t reported = 0;
    const auto stop = [&](std::size_t done) {
      throw std::runtime_error(std::to_string(reported = done));
    };
    arrow_builder::Stream all(table_formats(false), rows, {0, rows.size()});
    CHECK(check::throws<std::runtime_error>(
        [&] { stopped.learn(all.get(), "y", {.threads = threads, .progress = stop}); }, ""));
    arrow_builder::Stream done(table_formats(false), rows, {0, reported});
    CHECK(replayed.learn(done.get(), "y", {.predictions = false}).predictions.empty());
    CHECK(reported < rows.size() && bytes_of(stopped) == bytes_of(replayed));
  }
}

TEST(a_summary_gives_the_ranks_of_sorted_and_of_periodic_values) {
  using namespace ftrl::detail::tables;
  constexpr std::uint64_t kCount = 300000;
  for (const std::uint64_t period : {kCount, std::uint64_t{1024}, std::uint64_t{24}}) {
    NumberSample sample;
    std::uint64_t merged = 0;
    for (std::uint64_t count = 0; count < kCount; ++count)
      merged = sample.take(std::pow(count % period, 3), count) ? count + 1 : merged;
    const NumberScale scale = NumberScale::of(sample.points(), false);
    const auto distinct = static_cast<double>(std::min(period, merged));
    for (const double share : {0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875})
      CHECK(std::abs(scale.form().rank(std::pow(share * distinct, 3)) - (2 * share - 1)) < 0.15);
    CHECK(merged > 0.8 * kCount && sample.points().size() == 128);
  }
}

TEST(pooled_samples_count_the_shared_values_once) {
  using namespace ftrl::detail::tables;
  for (const std::uint64_t shards : {2, 50}) {
    NumberSample pooled;
    std::uint64_t count = 0;
    for (int stage = 0; stage < 8; ++stage) {
      const std::uint64_t size = 20000 / shards;
      std::vector<NumberSample> copies(shards, pooled);
      std::vector<NumberSample::Counted> counted;
      for (std::uint64_t k = 0; k < shards; ++k) {
        for (std::uint64_t r = 0; r < size; ++r)
          copies[k].take(static_cast<double>(count + k * size + r), count + r);
        counted.emplace_back(&copies[k], count + size);
      }
      pooled = pooled.pooled(count, counted);
      count += shards * size;
    }
    const NumberScale scale = NumberScale::of(pooled.points(), false);
    for (const double share : {0.1, 0.3, 0.5, 0.7, 0.9})
      CHECK(std::abs(scale.form().rank(share * static_cast<double>(count)) - (2 * share - 1)) <
            0.05);
  }
}

TEST(copies_merge_and_quantiles_do_not_cross) {
  const std::vector<ftrl::Row> rows = table_rows(1500, 19, true);
  const auto learn = [&](ftrl::TableRegressor& one, std::size_t first) {
    const std::vector shard(&rows[first], &rows[first + 499] + 1);
    arrow_builder::Stream stream(table_formats(true), shard, {0, 7, 500});
    CHECK(one.learn(stream.get(), "y").predictions.size() == 1500);
  };
  ftrl::TableRegressor model(table_features(), ftrl::Quantiles({0.1, 0.45, 0.9}), {.slots = 999});
  learn(model, 0);
  std::vector copies(2, model);
  learn(copies[0], 500);
  learn(copies[1], 1000);
  model.merge(copies);
  CHECK(model.rounds() == 1500 && model.quantiles().size() == 3);
  const ftrl::RegressorSnapshot snapshot = model.snapshot();
  for (const ftrl::Row& row : rows) {
    const std::vector<double> found = model.predict_quantiles_one(row);
    CHECK(std::ranges::is_sorted(found) && found == snapshot.predict_quantiles_one(row));
    CHECK(found[1] == model.predict_one(row));
  }
  CHECK(check::throws<std::invalid_argument>([&] { model.merge(copies); }, "as it is now"));
  ftrl::TableClassifier classifier;
  std::vector twins(2, classifier);
  twins[0].learn_one({{"a", 1}}, true);
  twins[1].learn_one({{"b", "x"}}, false);
  classifier.merge(twins);
  CHECK(classifier.columns().size() == 2 && classifier.classes().size() == 2);
}

TEST(times_are_values) {
  using namespace std::chrono;
  ftrl::TableRegressor model;
  const sys_days start = year(2024) / 5 / 17;
  for (int k = 0; k < 2000; ++k)
    model.learn_one({{"at", start + hours(k)}, {"on", year_month_day(start)}}, k % 24 == 9 ? 1 : 0);
  const double at_nine = model.predict_one({{"at", start + hours(9)}});
  CHECK(at_nine > 0.8 && at_nine == model.predict_one({{"at", "2024-05-17T10:00+01"}}));
  CHECK(model.columns().at("on") == ftrl::Role::kTime);
  CHECK(check::throws<std::invalid_argument>([&] { return model.predict_one({{"on", start}}); },
                                             "no zone"));
}

TEST(a_bad_row_undoes_its_own_batch) {
  std::vector<ftrl::Row> rows = table_rows(30, 2, false);
  rows[25][4].second = HUGE_VAL;
  arrow_builder::Stream stream(table_formats(false), rows, {0, 20, 30});
  ftrl::TableRegressor model(table_features(), ftrl::losses::Squared(), ftrl::NormalizedFTRL(99));
  CHECK(check::throws<std::invalid_argument>([&] { model.learn(stream.get(), "y"); },
                                             "'temp': row 25"));
  CHECK(model.rounds() == 20 && stream.unreleased == 0);
  CHECK(check::throws<ftrl::WrongType>([&] { model.learn_one({{"new", 1}, {"temp", "warm"}}, 1); },
                                       "numeric"));
  CHECK(!model.columns().contains("new") && model.columns().at("temp") == ftrl::Role::kNumeric);
  ArrowArrayStream released{};
  CHECK(check::throws<std::invalid_argument>([&] { return model.predict(released); }, "released"));
}

TEST(a_snapshot_serves_beside_training) {
  const std::vector<ftrl::Row> rows = table_rows(200, 3, true);
  ftrl::TableRegressor model(table_features(), ftrl::losses::Squared(), ftrl::NormalizedFTRL(99));
  model.learn_one(rows[0], 5);
  const ftrl::RegressorSnapshot snapshot = model.snapshot();
  const double expected = model.predict_one(rows[0]);
  std::atomic<std::size_t> same = 0;
  const auto serve = [&] {
    for (std::size_t k = 0; k < rows.size(); ++k)
      same += snapshot.predict_one(rows[0]) == expected ? 1 : 0;
  };
  std::array servers{std::thread(serve), std::thread(serve)};
  for (const ftrl::Row& row : rows) model.learn_one(row, -1);
  for (std::thread& server : servers) server.join();
  CHECK(same == 2 * rows.size() && expected > 0 && model.predict_one(rows[0]) < 0);
}

TEST(a_file_opens_only_as_its_own_class) {
  const std::filesystem::path folder = FTRL_SAMPLES "/v2/tables";
  const auto model = ftrl::load_as<ftrl::TableClassifier>(folder / "softmax.ftrl");
  CHECK(model.classes() == std::vector<ftrl::Label>{"b", "a", "c"} &&
        model.features().options().seed == 9);
  CHECK(bytes_of(model.snapshot()) ==
        bytes_of(ftrl::load_as<ftrl::ClassifierSnapshot>(folder / "softmax_snapshot.ftrl")));
  CHECK(ftrl::load_as<ftrl::Snapshot>(folder / "learner_snapshot.ftrl").rounds() == 3);
  CHECK(check::throws<std::invalid_argument>(
      [&] { return ftrl::load_as<ftrl::TableRegressor>(folder / "binary.ftrl"); },
      "holds a TableClassifier"));
  CHECK(check::throws<std::invalid_argument>(
      [&] { return ftrl::load_as<ftrl::Snapshot>(folder / "../normalized.ftrl"); }, "ftrl::load"));
}
