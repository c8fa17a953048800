opyard_add_test(dispatcher_test agreement_test.cpp call_test.cpp routing_test.cpp)
opyard_add_test(threads_test process_test.cpp threads_test.cpp)
opyard_add_test(allocation_test allocation_test.cpp)
opyard_add_test(cpu_fallback_test cpu_fallback_test.cpp)
