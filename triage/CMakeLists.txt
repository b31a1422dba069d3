mslfuzz_library(mslfuzz_triage FOLDERS . LINK mslfuzz_reduce mslfuzz_native PkgConfig::JANSSON m)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_BINARY_DIR}/catalogue SYMBOLIC)
