file(GLOB programs CONFIGURE_DEPENDS test_*.py)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT MSLFUZZ_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()

if(MSLFUZZ_SANITIZE)
  set(limits_flags --no-cap)
endif()
add_test(NAME cli/limits COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/limits.py --quick
                                 --build ${PROJECT_BINARY_DIR} ${limits_flags})

# mock_translator(NAME FLAG...): a library with SPIRV-Cross's C API that fails on request.
function(mock_translator name)
  add_library(${name} MODULE mock_translator.c)
  target_compile_options(${name} PRIVATE -O0 -fno-sanitize=all -Wno-missing-prototypes ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()
mock_translator(mock)
mock_translator(mock-stripped)
target_link_options(mock-stripped PRIVATE -s)
mock_translator(mock-libfuzzer -fsanitize=fuzzer-no-link)
mock_translator(mock-sanitize -fsanitize=address)

# It needs the static libraries of the distribution's SPIRV-Cross. Its test is skipped without them.
foreach(part msl glsl core)
  find_library(spirv_cross_${part} libspirv-cross-${part}.a)
endforeach()
if(spirv_cross_msl AND spirv_cross_glsl AND spirv_cross_core)
  add_executable(padded padded.cpp)
  target_compile_options(padded PRIVATE -O0)
  target_link_libraries(padded PRIVATE ${spirv_cross_msl} ${spirv_cross_glsl} ${spirv_cross_core})
endif()
