#include "engine/saved_state.hpp"

namespace ftrl::detail {
namespace {

/// Stands for a learner that learns only inside table models.
struct BareSettings final : Model {
  explicit BareSettings(const Settings& chosen) : Model(chosen.family), settings(chosen.copy()) {
    valid_dim(chosen.dim);
    chosen.family.in_tables.make(chosen, 1);  // for its checks
  }
  [[nodiscard]] size_t dim() const override { return settings->dim; }
  [[nodiscard]] std::uint64_t rounds() const override { return 0; }
  void reset() override {}
  void write(ByteWriter& out) const override { write_settings(out, *settings); }

  const std::unique_ptr<Settings> settings;
};

}  // namespace

LearnerHandle::LearnerHandle(const Settings& settings) : Handle({new_learner(settings)}) {}

std::shared_ptr<Model> new_learner(const Settings& settings) {
  if (settings.family.make == nullptr) return std::make_shared<BareSettings>(settings);
  return std::make_shared<Engine>(settings);
}

Settings* settings_of(const Model& model) {
  if (const auto* engine = dynamic_cast<const Engine*>(&model)) return engine->settings.get();
  const auto* bare = dynamic_cast<const BareSettings*>(&model);
  return bare == nullptr ? nullptr : bare->settings.get();
}

void write_settings(ByteWriter& out, Settings& settings) {
  out.field(static_cast<std::uint32_t>(settings.dim));
  write_options(out, settings.fields());
}

std::unique_ptr<Settings> read_settings(const ModelClass& kind, ByteReader& in) {
  const auto& family = static_cast<const Family&>(kind);
  std::unique_ptr<Settings> settings = family.default_settings(family);
  settings->dim = valid_dim(in.get<std::uint32_t>());
  in.version < 3 ? read_old_settings(in, *settings) : read_options(in, settings->fields(), {});
  if (in.functions != nullptr) settings->first_results = in.functions->first_results;
  return settings;
}

std::shared_ptr<SeriesModel> read_untrained_engine(const ModelClass& kind, ByteReader& in) {
  return std::make_shared<Engine>(*read_settings(kind, in));
}

}  // namespace ftrl::detail
