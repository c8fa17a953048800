target_sources(opyard_ops PRIVATE aliases.cpp contracts.cpp meta_call.cpp operands.cpp writes.cpp)
