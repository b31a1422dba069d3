#include "oracles/native/host/sandbox.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#if defined(__x86_64__) || defined(__aarch64__)

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define PERMIT BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define PERMIT_CALL(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), PERMIT

bool sandbox_enter(Error *error) {
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        REFUSE,
        LOAD(nr),
        PERMIT_CALL(read),
        PERMIT_CALL(pread64),
        PERMIT_CALL(fstat),
        PERMIT_CALL(newfstatat),
        PERMIT_CALL(getcwd),
        PERMIT_CALL(close),
        PERMIT_CALL(brk),
        PERMIT_CALL(mmap),
        PERMIT_CALL(mprotect),
        PERMIT_CALL(munmap),
        PERMIT_CALL(sigaltstack), // AddressSanitizer asks before each call that does not return
        PERMIT_CALL(exit_group),
        // A switch of invocations sets the signal mask. It is told that it has, so that no timer can be blocked.
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, 1, 0),
        PERMIT,
        REFUSE,
    };
    struct sock_fprog program = {COUNT_OF(filter), filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        return error_set(error, "the MSL is run only under seccomp, which failed: %s", strerror(errno));
    return true;
}

#else

bool sandbox_enter(Error *error) {
    return error_set(error, "the MSL is run only under seccomp, on x86-64 or AArch64");
}

#endif
