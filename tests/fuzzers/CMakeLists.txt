mslfuzz_tests(mslfuzz_fuzzers)

# For tests/cli/test_fuzz_deaths.py.
pkg_check_modules(SPIRV_CROSS IMPORTED_TARGET spirv-cross-c-shared)
if(SPIRV_CROSS_FOUND)
  foreach(library mortal mortal-sanitize)
    add_library(${library} MODULE mortal/translator.c)
    target_compile_options(${library} PRIVATE -fno-sanitize=all)
    target_link_libraries(${library} PRIVATE -Wl,--no-as-needed PkgConfig::SPIRV_CROSS)
  endforeach()
  target_compile_options(mortal-sanitize PRIVATE -fsanitize=address -fsanitize-coverage=inline-8bit-counters,pc-table)
endif()
