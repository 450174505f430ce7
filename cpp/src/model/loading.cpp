// Opening a checkpoint of any class.
#include <algorithm>

#include "ftrl/checkpoint.hpp"
#include "model/model.hpp"

namespace ftrl::detail {
namespace {

ModelPointer loaded_as(const Payload& payload, std::string_view wanted) {
  std::shared_ptr<Model> model = decode(payload);
  if (const std::string_view handle = model->kind.handle; handle != wanted) {
    refuse("the checkpoint holds a ", model->kind.name, ", and not a ", wanted, "; open it with ",
           handle == Learner::kName ? "ftrl::load" : text("load_as<", handle, ">"));
  }
  return {std::move(model)};
}

}  // namespace

const ModelClass& read_class(ByteReader& in) {
  const auto all = model_classes();
  const auto found = std::ranges::find(all, in.get<std::uint8_t>(), &ModelClass::tag);
  if (found == all.end()) throw UnknownToThisRelease("a learner");
  return **found;
}

std::shared_ptr<Model> decode(const Payload& payload, const Functions* functions) {
  try {
    ByteReader in(payload.bytes, payload.version);
    in.functions = functions;
    const ModelClass& kind = read_class(in);
    std::shared_ptr<Model> model = kind.read(kind, in);
    if (in.left() > 0) {
      model->column_names = in.text();
      if (static_cast<size_t>(std::ranges::count(model->column_names, '\0')) + 1 != model->dim())
        refuse("the names are not those of its columns");
    }
    in.require_end();
    return model;
  } catch (const UnknownToThisRelease& unknown) {
    if (payload.version < 3)
      refuse("the checkpoint is corrupt: it has ", unknown.what(), " that is unknown");
    refuse("the checkpoint is from a newer release: it has ", unknown.what(),
           " that this ftrl does not know; upgrade ftrl");
  } catch (const std::invalid_argument& error) {
    refuse("the checkpoint is corrupt: ", error.what());
  }
}

ModelPointer load_model(const std::filesystem::path& path, const char* name) {
  return loaded_as(read_payload(path), name);
}

ModelPointer load_model(std::istream& in, const char* name) {
  return loaded_as(read_payload(in), name);
}

}  // namespace ftrl::detail
