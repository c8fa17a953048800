#include <opyard/base/error.h>

namespace opyard {

Error::~Error() = default;
SchemaError::~SchemaError() = default;
RegistrationError::~RegistrationError() = default;
LookupError::~LookupError() = default;
ArgumentError::~ArgumentError() = default;
DispatchError::~DispatchError() = default;
PluginError::~PluginError() = default;

}  // namespace opyard
