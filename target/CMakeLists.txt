mslfuzz_library(mslfuzz_target FOLDERS . LINK mslfuzz_spirv)
