// Stands for the list of the driver's own kernels, which Mesa makes with LLVM. They serve queries and indirect draws,
// and no application's shader calls them.
#pragma once

enum libkk_program { LIBKK_NUM_PROGRAMS = 1 };
