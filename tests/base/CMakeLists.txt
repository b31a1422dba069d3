mslfuzz_tests(mslfuzz_base)
