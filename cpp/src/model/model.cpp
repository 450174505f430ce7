// Copying, resetting and saving any model.
#include "model/model.hpp"

namespace ftrl::detail {
namespace {

std::string checkpoint_of(const Model& model) {
  if (model.holds_function()) {
    refuse(
        "this learner holds a callable, in its MirrorMap or Rates, and a checkpoint holds no code; "
        "in Python, pickle it instead");
  }
  return encode(model);
}

}  // namespace

std::shared_ptr<Model> Model::copy() const {
  ByteWriter out;
  write(out);
  ByteReader in(out.bytes);
  std::shared_ptr<Model> twin = kind.read(kind, in);
  twin->column_names = column_names;
  return twin;
}

void reset_model(Model& model) {
  const AccessGuard::Writer pass(model.guard);
  model.reset();
  model.column_names.clear();
}

std::string encode(const Model& model) {
  const AccessGuard::Reader pass(model.guard);
  ByteWriter out = begin_checkpoint();
  out.field(model.kind.tag);
  model.write(out);
  if (!model.column_names.empty()) out.text(model.column_names);
  return seal_checkpoint(std::move(out));
}

void save_model(const Model& model, const std::filesystem::path& path) {
  replace_file(path, checkpoint_of(model));
}

Handle::Handle(const Handle& other) : model_(other.model_) {
  if (model().is_frozen()) return;
  const AccessGuard::Reader pass(other.model().guard);
  model_ = other.model().copy();
}

Handle& Handle::operator=(const Handle& other) {
  if (this != &other) *this = Handle(other);
  return *this;
}

void Handle::refuse_moved() { throw std::logic_error("this object was moved from"); }

std::uint64_t Handle::rounds() const {
  const AccessGuard::Reader pass(model().guard);
  return model().rounds();
}

void Handle::reset() { reset_model(model()); }

void Handle::save(const std::filesystem::path& path) const { save_model(model(), path); }

void Handle::save(std::ostream& out) const {
  const std::string bytes = checkpoint_of(model());
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush())
    throw std::ios_base::failure("the checkpoint could not be written");
}

}  // namespace ftrl::detail
