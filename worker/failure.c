// Apart from judge.c, so that a program that only starts workers does not link the oracle.
#include "worker/steps.h"

#include "translator/crash.h"

void judge_failure(Arena *arena, Translation *translation, Judgement *judgement) {
    if (translation->status == TRANSLATION_DECLINED) {
        judgement->result = (OracleResult){VERDICT_DECLINED, .message = translation->message};
        return;
    }
    if (!translation->key.category)
        crash_internal_error(arena, translation);
    judgement->result = (OracleResult){VERDICT_CRASH, .kind = translation->kind, .key = translation->key,
                                       .message = translation->message};
    judgement->log = translation->log;
}
