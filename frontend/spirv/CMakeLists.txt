mslfuzz_library(mslfuzz_frontend_spirv FOLDERS . LINK mslfuzz_ir)
