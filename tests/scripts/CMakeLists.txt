find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT OPYARD_SANITIZE)
  add_test(NAME "layout: the check refuses bad trees"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_layout_test.py)
  add_test(NAME "scripts: install-packages"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/install_packages_test.py)
  add_test(NAME "docs: links resolve and the index lists every page"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/doc_links_test.py)
endif()
