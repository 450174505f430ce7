#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "zoo.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

TEST(learners_follow_one_another_in_a_stream) {
  const std::vector<double> rows = check::noise(std::size_t{11} * 9);
  std::vector<ftrl::Learner> learners = zoo(9);
  std::stringstream stream;
  for (ftrl::Learner& learner : learners) {
    train(learner, rows);
    learner.save(stream);
  }
  for (ftrl::Learner& learner : learners) {
    ftrl::Learner loaded = ftrl::load(stream);
    CHECK(train(loaded, rows).losses == train(learner, rows).losses &&
          loaded.action() == learner.action());
  }
  CHECK(check::throws<std::invalid_argument>([&] { return ftrl::load(stream); }, "truncated"));
  CHECK(check::throws<std::ios_base::failure>([&] { learners[0].save(stream); }));
}

TEST(each_class_has_a_tag_of_its_own) {
  std::set<int> tags;
  for (const auto* kind : ftrl::detail::model_classes()) CHECK(tags.insert(kind->tag).second);
}

TEST(the_saved_samples_load_and_survive_forgery) {
  std::size_t samples = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FTRL_SAMPLES)) {
    if (entry.path().extension() != ".ftrl") continue;
    ++samples;
    const auto payload = ftrl::detail::read_payload(entry.path());
    const auto model = decode(payload);
    if (model->kind.handle == std::string_view(ftrl::Learner::kName)) {
      CHECK(ftrl::load(entry.path()).rounds() > 0);
    } else {
      CHECK(check::throws<std::invalid_argument>([&] { return ftrl::load(entry.path()); },
                                                 "load_as"));
    }
    // An older version has the same states in other bytes, and reading those needs no kernel.
    if (payload.version < ftrl::detail::kLatestVersion && ftrl::isa() != "baseline") continue;
    std::ifstream file(entry.path(), std::ios::binary);
    std::vector<std::uint8_t> bytes{std::istreambuf_iterator<char>(file), {}};
    for (std::uint8_t& byte : bytes) {
      for (const std::uint8_t flip : {0x01, 0xC4}) {
        byte ^= flip;
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
        byte ^= flip;
      }
    }
  }
  CHECK(samples > 0);
}
