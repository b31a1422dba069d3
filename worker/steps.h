// The three steps of judge_module(). A worker reports after each, so that its parent knows whom to blame for a death.
#pragma once

#include "worker/judge.h"

// The first two return false when they have ruled, and there is nothing left to do.
bool judge_admit(Arena *arena, const Translator *translator, const JudgeRequest *request, Judgement *judgement);
bool judge_translate(Arena *arena, Translator *translator, const JudgeRequest *request, Judgement *judgement);
void judge_rule(Arena *arena, const JudgeRequest *request, Judgement *judgement);

// Rules `declined` or `crash` for a translation that is not done.
void judge_failure(Arena *arena, Translation *translation, Judgement *judgement);
