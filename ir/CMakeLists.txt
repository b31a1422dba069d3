mslfuzz_library(mslfuzz_ir FOLDERS . LINK mslfuzz_target)
