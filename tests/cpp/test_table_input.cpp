// What table models take, and what they refuse, from C++.
#include <random>

#include "../fuzz/text.hpp"
#include "arrow_builder.hpp"
#include "check.hpp"

namespace {

template <class Body>
bool is_refused(Body&& body, std::string_view words) {
  return check::throws<std::invalid_argument>(body, words);
}

}  // namespace

TEST(any_bytes_are_read_as_text) {
  // Each byte of these may be cut off or replaced. The last are too long, a surrogate and too
  // large.
  const std::array<std::string_view, 16> pieces{"A",
                                                " ",
                                                "É",
                                                "Ⱥ",
                                                "退",
                                                "ั",
                                                "𐐀",
                                                "🙂",
                                                "1",
                                                ".",
                                                "e",
                                                "-",
                                                "\xC0\xAF",
                                                "\xE0\x80\xAF",
                                                "\xED\xA0\x80",
                                                "\xF4\x90\x80\x80"};
  std::mt19937 random(1);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed): it must repeat
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (auto left = random() % 9; left > 0; --left) {
      text += pieces[random() % pieces.size()];
      if (random() % 5 == 0) text.back() = static_cast<char>(random());
      if (random() % 5 == 0) text.pop_back();
    }
    const std::vector<char> exact(text.begin(), text.end());
    CHECK(fuzz::reads_well({exact.data(), exact.size()}));
  }
  CHECK(fuzz::words_of("ȺȺ\xFFКАРТА\xED\xA0\x80退款\xE9") ==
        std::vector<std::string>{"ⱥⱥ", "карта", "退", "款"});
}

TEST(a_misspelt_request_is_refused) {
  ftrl::TableRegressor model;
  model.learn_one({{"floor_area", 50.0}, {"town", "Ely"}}, 1);
  const ftrl::RegressorSnapshot served = model.snapshot();
  CHECK(is_refused([&] { return served.predict_one({{"Floor Area", 9.0}, {"town", "Ely"}}); },
                   "lacks the column 'floor_area'"));
  CHECK(is_refused([&] { return served.predict_one({{"size", 9.0}}); }, "none of the model's"));
  CHECK(served.predict_one({{"id", 7}, {"town", "Ely"}}) == served.predict_one({{"town", "Ely"}}));
}

TEST(a_copy_of_the_label_is_refused_at_the_hundredth_row) {
  ftrl::TableClassifier model;
  CHECK(is_refused(
      [&] {
        for (std::int64_t k = 0; k < 100; ++k) model.learn_one({{"late", k % 3 == 0}}, k % 3 == 0);
      },
      "'late' equals y"));
  CHECK(model.rounds() == 99);
}

TEST(a_list_of_floats_is_a_column_for_each_position) {
  ftrl::TableRegressor listed;
  ftrl::TableRegressor flat;
  for (const double x : check::noise(300)) {
    CHECK(listed.learn_one({{"e", ftrl::Value::List{x, x * x}}}, 3 * x) ==
          flat.learn_one({{"e[0]", x}, {"e[1]", x * x}}, 3 * x));
  }
  CHECK(listed.columns() == flat.columns());
  CHECK(is_refused([&] { return listed.predict_one({{"e", ftrl::Value::List{0.5}}}); },
                   "lists of 2 numbers"));
}

TEST(an_empty_stream_must_still_have_the_labels) {
  arrow_builder::Stream stream({{"x", "g"}}, {}, {0});
  CHECK(
      is_refused([&] { ftrl::TableRegressor().learn(stream.get(), "y"); }, "lacks the column 'y'"));
}
