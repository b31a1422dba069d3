file(GLOB programs CONFIGURE_DEPENDS test_*.py)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT MSLFUZZ_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()
