// Saving to files, on every system.
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <thread>

#include "zoo.hpp"

namespace {

namespace fs = std::filesystem;

/// Its name and its file's fit no single code page, and need more than 16 bits.
struct OddFolder {
  OddFolder() { fs::create_directory(path); }
  OddFolder(const OddFolder&) = delete;
  OddFolder& operator=(const OddFolder&) = delete;
  ~OddFolder() {
    std::error_code unseen;
    fs::remove_all(path, unseen);
  }
  [[nodiscard]] auto entries() const { return std::distance(fs::directory_iterator(path), {}); }

  const fs::path path = (fs::temp_directory_path() / u8"ftrl-données-данные-") +=
      std::to_string(std::random_device()());
  const fs::path file = path / u8"模型 🙂.ftrl";
};

template <class Body>
bool fails_with(std::errc expected, const fs::path& path, Body&& body) {
  try {
    body();
  } catch (const fs::filesystem_error& error) {
    return error.code() == expected && error.path1() == path &&
           std::string_view(error.what()).find("cannot") != std::string_view::npos;
  }
  return false;
}

}  // namespace

TEST(a_save_leaves_a_read_only_file_alone) {
  const OddFolder folder;
  ftrl::FTRL(1).save(folder.file);
  fs::permissions(folder.file, fs::perms::owner_read);
  CHECK(fails_with(std::errc::permission_denied, folder.file,
                   [&] { ftrl::FTRL(2).save(folder.file); }));
  fs::permissions(folder.file, fs::perms::owner_all);
  CHECK(ftrl::load(folder.file).dim() == 1 && folder.entries() == 1);
}

TEST(a_save_replaces_a_file_whose_path_is_not_ascii) {
  const OddFolder folder;
  ftrl::FTRL(1).save(folder.file);
  ftrl::FTRL learner(50);
  learner.run(check::noise(500));  // its bytes would not survive a stream in text mode
  learner.save(folder.file);
  CHECK(check::bytes_of(ftrl::load(folder.file)) == check::bytes_of(learner));
  CHECK(folder.entries() == 1 && fs::directory_iterator(folder.path)->path() == folder.file);
}

TEST(a_reader_sees_the_old_file_or_the_new_one) {
  const OddFolder folder;
  ftrl::FTRL old(20'000);
  old.run(check::noise(20'000));
  ftrl::FTRL next = old;
  next.run(check::noise(20'000, 2));
  old.save(folder.file);
  std::ifstream reader(folder.file, std::ios::binary);
  std::atomic<bool> saved = false;
  std::thread writer(
      [&] { saved = !check::throws<std::exception>([&] { next.save(folder.file); }); });
  // On POSIX the save ends meanwhile, and on Windows it waits for the reader.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  CHECK(std::string(std::istreambuf_iterator<char>(reader), {}) == check::bytes_of(old));
  reader.close();
  writer.join();
  CHECK(saved && ftrl::load(folder.file).rounds() == 2 && folder.entries() == 1);
}

TEST(loads_and_saves_may_cross) {
  const OddFolder folder;
  ftrl::FTRL(1).save(folder.file);
  constexpr std::size_t kLastDim = 30;
  std::atomic<bool> saving = true;
  std::thread writer([&] {
    check::throws<std::exception>([&] {
      for (std::size_t dim = 2; dim <= kLastDim; ++dim) ftrl::FTRL(dim).save(folder.file);
    });
    saving = false;
  });
  const bool failed = check::throws<std::exception>([&] {
    while (saving && ftrl::load(folder.file).dim() < kLastDim)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  writer.join();
  CHECK(!failed && ftrl::load(folder.file).dim() == kLastDim);
}

#ifdef _WIN32
TEST(a_file_that_stays_open_is_left_as_it_was) {
  const OddFolder folder;
  ftrl::FTRL(1).save(folder.file);
  const std::ifstream reader(folder.file);
  CHECK(fails_with(std::errc::permission_denied, folder.file,
                   [&] { ftrl::FTRL(2).save(folder.file); }));
  CHECK(ftrl::load(folder.file).dim() == 1 && folder.entries() == 1);
}
#endif

TEST(a_bad_path_is_an_error_that_names_it) {
  const OddFolder folder;
  const ftrl::FTRL learner(1);
  const fs::path nowhere = folder.file / "model";
  using enum std::errc;
  CHECK(fails_with(no_such_file_or_directory, nowhere, [&] { learner.save(nowhere); }));
  CHECK(fails_with(no_such_file_or_directory, nowhere, [&] { return ftrl::load(nowhere); }));
  CHECK(fails_with(is_a_directory, folder.path, [&] { learner.save(folder.path); }));
  CHECK(fails_with(is_a_directory, folder.path, [&] { return ftrl::load(folder.path); }));
  CHECK(check::throws<std::invalid_argument>(
      [&] { learner.save(folder.path / std::string("a\0b", 3)); }, "null byte"));
  CHECK(folder.entries() == 0);
}
