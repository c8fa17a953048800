# The headers of the built-in operators. A build sees that one has changed only if it knows the name beforehand.
function(opyard_operator_headers result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(headers functions.h methods.inc)
  foreach(schema IN LISTS ARGN)
    file(READ ${schema} text)
    string(REGEX MATCHALL "[-{] ?schema:[->\"' \n]*(aten::)?[A-Za-z0-9_]+" names "${text}")
    list(TRANSFORM names REPLACE "^.*[^A-Za-z0-9_]([A-Za-z0-9_]+)$" "ops/\\1.h")
    list(TRANSFORM names REPLACE "_\\.h$" ".h")
    list(APPEND headers ${names})
  endforeach()
  list(REMOVE_DUPLICATES headers)
  set(${result} ${headers} PARENT_SCOPE)
endfunction()

# opyard_generate_operators(TARGET NAMESPACE name SCHEMAS file.yaml... [ONLY list] [STATIC_DISPATCH])
#
# Adds to TARGET the registrations and typed functions of the operators that the YAML files declare, and puts
# <name/functions.h> on its include path. Call it in the folder that creates TARGET, which is searched for the
# files' `includes`. Everything is written to TARGET_generated/ in the build folder, by a target of that name.
function(opyard_generate_operators target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC_DISPATCH;SEPARATE_CUDA" "NAMESPACE;ONLY" SCHEMAS)
  if(NOT arg_NAMESPACE OR NOT arg_SCHEMAS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: opyard_generate_operators(TARGET NAMESPACE name SCHEMAS file.yaml... "
      "[ONLY list] [STATIC_DISPATCH])")
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_generated)
  if(arg_NAMESPACE STREQUAL "aten")
    opyard_operator_headers(outputs ${arg_SCHEMAS})
    list(TRANSFORM outputs PREPEND ${folder}/include/opyard/aten/)
    list(APPEND outputs ${folder}/aten_inputs.inc)
  else()
    set(outputs ${folder}/include/${arg_NAMESPACE}/functions.h)
  endif()
  list(APPEND outputs ${folder}/${arg_NAMESPACE}.functions.cpp)
  set(schemas "")
  set(cuda_outputs "")
  foreach(schema IN LISTS arg_SCHEMAS)
    cmake_path(ABSOLUTE_PATH schema)
    cmake_path(GET schema STEM LAST_ONLY topic)
    list(APPEND schemas ${schema})
    list(APPEND outputs ${folder}/${topic}.cpp ${folder}/include/${arg_NAMESPACE}/kernels/${topic}.h)
    if(arg_NAMESPACE STREQUAL "aten")
      list(APPEND outputs ${folder}/functions/${topic}.cpp)
    endif()
    list(APPEND cuda_outputs ${folder}/cuda/${topic}.cpp)
  endforeach()

  set(options --namespace ${arg_NAMESPACE} --output ${folder})
  if(arg_ONLY)
    cmake_path(ABSOLUTE_PATH arg_ONLY)
    list(APPEND options --only ${arg_ONLY})
    # The linker drops the kernels that no registration names.
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
  endif()
  # For opyard's own build, where another library registers the kernels of CUDA.
  if(arg_SEPARATE_CUDA)
    list(APPEND options --separate-cuda)
    set_target_properties(${target} PROPERTIES CUDA_SOURCES "${cuda_outputs}")
  else()
    set(cuda_outputs "")
  endif()
  if(arg_STATIC_DISPATCH)
    list(APPEND options --static-dispatch)
  endif()

  add_custom_command(OUTPUT ${outputs} ${cuda_outputs} ${folder}/reference.md
    COMMAND opyard::codegen ${options} ${schemas}
    DEPENDS opyard::codegen ${schemas} ${arg_ONLY}
    COMMENT "Generating the operators of ${arg_NAMESPACE}" VERBATIM)
  add_custom_target(${target}_generated DEPENDS ${outputs})
  add_dependencies(${target} ${target}_generated)
  target_link_libraries(${target} PRIVATE opyard::toolkit)
  target_sources(${target} PRIVATE ${outputs})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}/include> PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
