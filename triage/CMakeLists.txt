mslfuzz_library(mslfuzz_triage FOLDERS . LINK mslfuzz_reduce mslfuzz_native PkgConfig::JANSSON)
