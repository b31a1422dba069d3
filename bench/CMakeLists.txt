add_executable(generate-modules generate_modules.c)
target_link_libraries(generate-modules PRIVATE mslfuzz_mutate)
set_target_properties(generate-modules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(translate-modules translate_modules.c)
target_link_libraries(translate-modules PRIVATE mslfuzz_translator)
set_target_properties(translate-modules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(audit)
