#include "core/plugin/c_backend.h"

#include <opyard/detail/fail.h>

#include "core/plugin/c_host.h"
#include "core/plugin/c_status.h"
#include "core/plugin/c_values.h"

namespace opyard::detail::c_api {
namespace {

template <class Call>
void check(std::string_view function, const Call& call) {
  const FailureScope failures;
  const opyard_status status = call();
  if (status != OPYARD_OK) failures.throw_failure(status, fmt::format("a C backend's {}", function));
}

class CBackend final : public Backend {
 public:
  CBackend(const opyard_backend& functions, UserData user_data)
      : functions_(functions), user_data_(std::move(user_data)) {
    user_data_.hold(functions.allocate);
    user_data_.hold(functions.deallocate);
    user_data_.hold(functions.copy);
    user_data_.hold(functions.current_device);
    user_data_.hold(functions.select_device);
  }

  void* allocate(std::size_t bytes, Device device) override {
    void* data = nullptr;
    check("allocate",
          [&] { return functions_.allocate(&host, user_data_.get(), bytes, to_c(device), &data); });
    return data;
  }

  void deallocate(void* data, std::size_t bytes, Device device) noexcept override {
    functions_.deallocate(&host, user_data_.get(), data, bytes, to_c(device));
  }

  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    check("copy", [&] {
      return functions_.copy(&host, user_data_.get(), to, to_c(to_device), from, to_c(from_device), bytes);
    });
  }

  int current_device() override {
    if (functions_.current_device == nullptr) return Backend::current_device();
    return functions_.current_device(&host, user_data_.get());
  }

  void select_device(int index) override {
    if (functions_.select_device == nullptr) {
      Backend::select_device(index);
    } else {
      check("select_device", [&] { return functions_.select_device(&host, user_data_.get(), index); });
    }
  }

 private:
  const opyard_backend functions_;
  UserData user_data_;
};

}  // namespace

Ref<Backend> adapt(const opyard_backend& backend, UserData data) {
  auto adapter = make_ref<CBackend>(backend, std::move(data));
  required(backend.allocate, "allocate");
  required(backend.deallocate, "deallocate");
  required(backend.copy, "copy");
  if ((backend.current_device == nullptr) != (backend.select_device == nullptr))
    fail<RegistrationError>("a backend gives both current_device and select_device, or neither");
  return adapter;
}

}  // namespace opyard::detail::c_api
