add_library(opyard_sample_snapshot OBJECT sample_snapshot.cpp)
target_include_directories(opyard_sample_snapshot PUBLIC .)

opyard_add_test(inspect_test answers_test.cpp reports_test.cpp selection_test.cpp snapshot_json_test.cpp)
target_link_libraries(inspect_test PRIVATE opyard_inspect opyard_sample_snapshot)

# Through the shared library, as a user links it.
opyard_add_test(explain_call_test explain_call_test.cpp)
target_link_libraries(explain_call_test PRIVATE opyard::views)

opyard_add_test(coverage_test coverage_test.cpp)
target_link_libraries(coverage_test PRIVATE opyard::views opyard::ops)

opyard_add_test(sampler_test sampler_test.cpp)
target_link_libraries(sampler_test PRIVATE opyard_sampler opyard_samples)
