opyard_add_test(base_test mutex_test.cpp suggest_test.cpp)
opyard_guard_statics(base_test)
