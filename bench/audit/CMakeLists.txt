add_executable(self-audit main.c damage.c declarations.c edit.c editing.c execution.c kernel.c rewrite.c)
target_link_libraries(self-audit PRIVATE mslfuzz_native mslfuzz_worker mslfuzz_mutate PkgConfig::XXHASH)
set_target_properties(self-audit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
