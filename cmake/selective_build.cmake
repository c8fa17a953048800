# opyard_function_sources(RESULT FOLDER file.yaml...): the generated sources that define the built-in operators' functions.
function(opyard_function_sources result folder)
  list(TRANSFORM ARGN REPLACE "^.*/([^/]*)\\.yaml$" "${folder}/functions/\\1.cpp")
  set(${result} ${folder}/aten.functions.cpp ${ARGN} PARENT_SCOPE)
endfunction()

# opyard_select_operators(RESULT OBJECTS target... SCHEMAS file.yaml... [OPTIONS generator-option...])
#
# Gives the folder with the aten.functions.cpp that registers only the operators in OPYARD_OPERATORS and those that they reach. The linker works
# those out from the objects of every kernel and formula, as tools/codegen/probe.h describes.
function(opyard_select_operators result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OBJECTS;SCHEMAS;OPTIONS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/opyard_ops_selected)
  set(generate opyard::codegen --namespace aten --output ${folder} ${arg_SCHEMAS})
  cmake_path(ABSOLUTE_PATH OPYARD_OPERATORS OUTPUT_VARIABLE list)

  add_custom_command(OUTPUT ${folder}/probe.cpp
    COMMAND ${generate} --only ${list} --probe-with-engine $<TARGET_FILE:opyard_layers>
    DEPENDS opyard::codegen opyard_layers ${arg_SCHEMAS} ${list} VERBATIM)
  add_library(opyard_probe MODULE ${folder}/probe.cpp)
  target_link_libraries(opyard_probe PRIVATE ${arg_OBJECTS})
  target_compile_options(opyard_probe PRIVATE -O0 -fno-lto)
  set_target_properties(opyard_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
  # Whatever a library exports stays in it.
  file(CONFIGURE OUTPUT ${folder}/probe.map CONTENT "{ global: opyard_probe; local: *; };\n")
  target_link_options(opyard_probe PRIVATE LINKER:--gc-sections,--version-script=${folder}/probe.map,--strip-all)

  opyard_function_sources(functions ${folder} ${arg_SCHEMAS})
  add_custom_command(OUTPUT ${functions} ${folder}/reference.md
    COMMAND ${generate} --reached-by $<TARGET_FILE:opyard_probe> ${arg_OPTIONS}
    DEPENDS opyard::codegen opyard_probe ${arg_SCHEMAS} COMMENT "Selecting operators" VERBATIM)
  set(${result} ${folder} PARENT_SCOPE)
endfunction()
