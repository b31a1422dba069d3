// mslfuzz fuzz: runs a campaign, shows its progress and sums it up.
#include "cli/cli.h"

#include "base/clock.h"
#include "base/random.h"
#include "fuzzers/campaign/campaign.h"
#include "triage/record.h"

#include <inttypes.h>
#include <unistd.h>

enum { MESSAGES_SHOWN = 3 };
#define LOG_PERIOD 30.0 // seconds between status lines where there is no terminal

typedef struct {
    const Cli *cli;
    const CampaignSettings *settings;
    double logged;
    Vector(Notice) declined; // old findings and known faults that the translator now refuses
} Display;

static double rate(const CampaignProgress *progress) {
    return progress->now.seconds > 0 ? (double)progress->now.executions / progress->now.seconds : 0;
}

static void show_progress(const CampaignProgress *progress, void *context) {
    Display *display = context;
    const Sample *now = &progress->now;
    char line[160], edges[32] = "", waiting[32] = "";
    if (now->edges)
        snprintf(edges, sizeof edges, "  edges %u", now->edges);
    if (progress->unreduced)
        snprintf(waiting, sizeof waiting, " (+%u to reduce)", progress->unreduced);
    snprintf(line, sizeof line, "%.0fs  %" PRIu64 " modules, %.0f/s  corpus %u%s  features %u  findings %u%s",
             now->seconds, now->executions, rate(progress), now->corpus, edges, now->features, now->findings, waiting);
    if (isatty(STDERR_FILENO)) {
        cli_progress("%s", line);
    } else if (now->seconds - display->logged >= LOG_PERIOD) {
        display->logged = now->seconds;
        cli_warn("%s", line);
    }
}

static void show_finding(const Notice *finding, void *context) {
    Display *display = context;
    bool declined = finding->fixed && finding->verdict == VERDICT_DECLINED;
    if (declined)
        vector_push(display->cli->arena, &display->declined, *finding);
    if (display->cli->json)
        return;
    if (declined) {
        cli_print("   old  now declined: %s: %s\n", finding->signature, finding->title);
        return;
    }
    if (finding->fixed) {
        cli_print(" fixed  %s\n", finding->signature);
        return;
    }
    if (finding->old)
        cli_print("   old  ");
    else
        cli_print("%5.0fs  ", finding->found);
    enum { TIME_WIDTH = 8, VERDICT_WIDTH = 12 };
    cli_print_verdict(finding->verdict, VERDICT_WIDTH);
    cli_print_to_fit(finding->title, TIME_WIDTH + VERDICT_WIDTH);
    cli_print("\n        %s/findings/%s (%u instructions)%s\n", display->settings->folder, finding->signature,
              finding->instructions, finding->known ? " (known)" : "");
    fflush(stdout);
}

static void show_warning(const char *message, void *context) {
    (void)context;
    cli_warn("%s", message);
}

static uint32_t count_known(const CampaignProgress *progress) {
    uint32_t known = 0;
    for (uint32_t i = 0; i < progress->findings.count; i++)
        known += progress->findings.items[i].known;
    return known;
}

static void print_verdicts(const Statistics *statistics) {
    const Tally *tally = &statistics->tally;
    if (tally->unchanged)
        cli_print("  %-12s%10" PRIu64 "  the baseline's MSL, not judged\n", "unchanged", tally->unchanged);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!tally->verdicts[verdict] && verdict != VERDICT_INVALID)
            continue;
        cli_print("  ");
        cli_print_verdict(verdict, 12);
        cli_print("%10" PRIu64, tally->verdicts[verdict]);
        if (verdict == VERDICT_INVALID)
            cli_print("  of %" PRIu64 " validated", tally->validated);
        cli_print("\n");
        for (uint32_t i = 0, shown = 0; i < statistics->messages.count && shown < MESSAGES_SHOWN; i++) {
            const MessageCount *message = &statistics->messages.items[i];
            if (message->verdict != verdict)
                continue;
            cli_print("  %22" PRIu64 "  %.90s\n", message->count, message->message);
            shown++;
        }
    }
}

static void print_summary(const Display *display, const CampaignProgress *progress) {
    const CampaignSettings *settings = display->settings;
    const Sample *now = &progress->now;
    cli_print("\n%" PRIu64 " modules through %s in %.1f s (%.0f a second; %s, --jobs %u --seed %" PRIu64 ")\n",
              now->executions, progress->statistics.translator, now->seconds, rate(progress),
              progress->statistics.engine, settings->jobs, settings->seed);
    print_verdicts(&progress->statistics);
    if (progress->statistics.tally.skipped)
        cli_print("Skipped: %" PRIu64 " more, as likely to repeat a fault or to be declined\n",
                  progress->statistics.tally.skipped);
    cli_print("Corpus: %u modules, %u features", now->corpus, now->features);
    if (now->edges)
        cli_print(", %u edges", now->edges);
    if (progress->runs > 1)
        cli_print("; %u pruned; run %u on this folder, %" PRIu64 " modules in all", progress->pruned, progress->runs,
                  progress->total_executions);
    if (now->findings)
        cli_print("\nFindings: %u, of which %u known; see `mslfuzz report %s`\n", now->findings, count_known(progress),
                  settings->folder);
    else
        cli_print("\nFindings: none\n");
    if (now->findings > 1)
        cli_print_findings(display->cli, settings->folder);
    cli_print_strict_only(display->cli, settings->folder);
}

static json_t *finding_json(const Notice *finding) {
    json_t *object =
        json_pack("{ss si sb sb sf}", "verdict", verdict_word(finding->verdict), "instructions",
                  (int)finding->instructions, "known", finding->known, "old", finding->old, "seconds", finding->found);
    cli_json_string(object, "signature", finding->signature);
    cli_json_string(object, "kind", finding->kind);
    cli_json_string(object, "key", finding->key);
    cli_json_string(object, "title", finding->title);
    return object;
}

static void print_json(const Display *display, const CampaignProgress *progress) {
    const CampaignSettings *settings = display->settings;
    const Sample *now = &progress->now;
    const struct {
        const char *name;
        uint64_t value;
    } counts[] = {
        {"findings", now->findings},
        {"known", count_known(progress)},
        {"fixed", progress->fixed},
        {"keys", progress->keys},
        {"unreduced", progress->unreduced},
        {"unreproduced", progress->unreproduced},
        {"unjudged", progress->unjudged},
        {"unproved", progress->unproved},
        {"corpus", now->corpus},
        {"edges", now->edges},
        {"features", now->features},
        {"pruned", progress->pruned},
        {"restarts", progress->restarts},
        {"runs", progress->runs},
        {"total_executions", progress->total_executions},
        {"jobs", settings->jobs},
        {"seed", settings->seed},
    };
    json_t *object = tally_to_json(&progress->statistics.tally), *findings = json_array(), *declined = json_array();
    json_object_set_new(object, "seconds", json_real(now->seconds));
    json_object_set_new(object, "interrupted", json_boolean(*settings->interrupted));
    json_object_set_new(object, "cpu_seconds", json_real(progress->cpu_seconds));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(object, counts[i].name, json_integer((json_int_t)counts[i].value));
    cli_json_string(object, "engine", progress->statistics.engine);
    cli_json_string(object, "translator", progress->statistics.translator);
    json_t *records = cli_ranked_findings(display->cli, settings->folder);
    for (const Notice *notice = progress->findings.items; notice < vector_end(&progress->findings); notice++) {
        json_t *finding = finding_json(notice);
        for (size_t i = 0; i < json_array_size(records); i++)
            if (!strcmp(record_text(json_array_get(records, i), "signature"), notice->signature))
                cli_json_rank(finding, json_array_get(records, i));
        json_array_append_new(findings, finding);
    }
    json_decref(records);
    json_object_set_new(object, "finding_list", findings);
    for (const Notice *notice = display->declined.items; notice < vector_end(&display->declined); notice++)
        json_array_append_new(declined, cli_declined_json(notice->signature, notice->title));
    json_object_set_new(object, "now_declined", declined);
    json_object_set_new(object, "strict_only",
                        record_array(display->cli->arena, cli_strict_only(display->cli, settings->folder)));
    cli_json_print(object);
}

static void warn_of_loose_ends(Arena *arena, const CampaignSettings *settings, const CampaignProgress *progress) {
    if (!progress->now.executions)
        cli_warn("nothing was tested: the run ended before the first translation did");
    if (!progress->has_replayed)
        cli_warn("the run ended before the folder's findings had all been replayed");
    const char *pending = arena_format(arena, "%s/" PENDING_FOLDER, settings->folder);
    Strings waiting = {0};
    if (progress->unreduced && file_list(arena, pending, false, &waiting, NULL))
        cli_warn("failing modules wait in %s for the next run on this folder: %u in all, %u with a new fault key",
                 pending, waiting.count, progress->unreduced);
    if (progress->unreproduced)
        cli_warn("%u modules failed while fuzzing but not when replayed; they are in %s/" UNREPRODUCED_FOLDER,
                 progress->unreproduced, settings->folder);
    if (progress->unjudged)
        cli_warn("%u modules of earlier runs stay in %s, since this translator gives no verdict on them",
                 progress->unjudged, pending);
    if (progress->unproved)
        cli_warn("%u modules in %s are proved with the baseline, and declined or undecided with this translator",
                 progress->unproved, pending);
    if (progress->statistics.tally.own_deaths)
        cli_warn("mslfuzz itself crashed or hung %" PRIu64 " times, which says nothing of the translator; any inputs "
                 "that caused it are in %s/" OWN_DEATHS_FOLDER,
                 progress->statistics.tally.own_deaths, settings->folder);
}

// A translator that refuses everything, or is as broken as its baseline, has no new finding and must not pass.
static void require_a_proof(const Statistics *statistics) {
    if (statistics->tally.verdicts[VERDICT_EQUIVALENT] || statistics->tally.verdicts[VERDICT_BOUNDED])
        return;
    const char *complaint = "nothing was tested: no module was proved right, and no fault is new";
    for (const MessageCount *item = statistics->messages.items; item < vector_end(&statistics->messages); item++)
        if (strcmp(item->message, OTHER_MESSAGES) != 0)
            cli_fail("%s; %" PRIu64 " of %" PRIu64 " were %s: %s", complaint, item->count, statistics->tally.executions,
                     verdict_word(item->verdict), item->message);
    cli_fail("%s", complaint);
}

// Status 0 says that something was judged, and that nothing new is wrong.
static int conclude(const CampaignSettings *settings, const CampaignProgress *progress) {
    // Without --time a signal is the only way to end a run.
    bool cut_short = *settings->interrupted && progress->now.seconds < settings->seconds;
    if (cut_short)
        cli_report_interruption("before its time was up");
    else if (*settings->interrupted)
        cli_warn("interrupted by SIG%s", sigabbrev_np(*settings->interrupted));
    if (count_known(progress) < progress->findings.count)
        return EXIT_FINDING;
    if (cut_short)
        return EXIT_INTERRUPTED;
    if (progress->now.executions)
        require_a_proof(&progress->statistics);
    if (progress->now.executions && progress->has_replayed && !progress->unreduced && !progress->unproved)
        return 0;
    cli_warn("the run cannot tell whether anything new is wrong");
    return EXIT_UNDECIDED;
}

static void parse(Cli *cli, CampaignSettings *settings) {
    const char *engine = "libfuzzer", *mutator = "typed";
    uint64_t jobs = 0;
    settings->seed = random_mix((uint64_t)(clock_seconds() * 1e9) ^ getpid()) % 1000000000;
    const Flag flags[] = {
        {"--out", "DIR", "the campaign's folder; a run on an existing one resumes it", .string = &settings->folder,
         .alias = "-o"},
        {"--time", "SECONDS", "how long to fuzz (default: until Ctrl-C)", .seconds = &settings->seconds},
        {"--engine", "NAME", "libfuzzer (default) or afl", .string = &engine, .choices = "libfuzzer|afl"},
        {"--jobs", "N", "workers (default, or 0: one for each core)", .number = &jobs, .alias = "-j"},
        {"--seed", "N", "of the random choices (default: a fresh one)", .number = &settings->seed},
        {"--corpus", "DIR", "your own seeds, in place of the built-in ones; only read",
         .strings = &settings->seed_paths},
        {"--focus", "AREAS",
         "only modules of these: atomics, arithmetic, layouts, interface, sampling, subgroups, "
         "specialization, control, tessellation, mesh",
         .string = &settings->target.focus},
        {"--without", "FEATURES", "no modules with these areas or features", .string = &settings->target.without},
        {"--stop-on-first", NULL, "stop at the first finding that is not known", .on = &settings->stop_on_first},
        {"--known", "FILE", "findings listed there do not fail the run", .string = &settings->known},
        {"--baseline", "SPEC", "nor do those that this translator has too", .string = &settings->target.baseline},
        {"--sync", "DIR", "share inputs with other AFL++ instances through this folder",
         .string = &settings->sync_folder},
        {"--no-feedback", NULL, "no guidance from features of the MSL and the module",
         .on = &settings->target.no_feedback},
        {"--no-steering", NULL, "run even the mutants that are likely to repeat a fault, or to be declined",
         .on = &settings->target.no_steering},
        {"--mutator", "NAME", "typed (default), or bytes: the engine's own, as a baseline", .string = &mutator,
         .choices = "typed|bytes"},
        {"--sample", "DIR", "keep some of the modules run, whatever their verdict", .string = &settings->sample_folder},
        {0},
    };
    const Usage usage = {
        .synopsis = "[FLAGS] --out DIR",
        .description =
            "Mutates shaders, translates and judges them, and reduces each distinct fault into DIR/findings.\n"
            "Translation options that you do not fix are varied. Exits 1 if DIR holds a finding that is not known,\n"
            "2 if no module was proved, 125 if it cannot tell, and 130 if a signal cut --time short.\n",
        .examples =
            "  mslfuzz fuzz --time 60 --out campaign\n"
            "  mslfuzz fuzz --translator lib:build/libspirv-cross-c-shared.so --msl-version 3.1 --out campaign\n"
            "  mslfuzz fuzz --engine afl --corpus my-shaders --baseline spirv-cross --time 2h --out nightly\n",
        .takes = TAKES_TRANSLATOR | TAKES_STRICT | TAKES_JSON,
        .flags = flags,
    };
    cli_parse(cli, &usage);
    if (!settings->folder || !*settings->folder)
        cli_fail("fuzz needs --out DIR, the folder for its corpus and findings");
    if (settings->seed > INT64_MAX)
        cli_fail("--seed can be at most %" PRId64, INT64_MAX);
    settings->engine = !strcmp(engine, "afl") ? ENGINE_AFL : ENGINE_LIBFUZZER;
    if (settings->sync_folder && settings->engine != ENGINE_AFL)
        cli_fail("--sync needs --engine afl");
    Error error;
    if (!mutate_scope_parse(settings->target.focus, settings->target.without, &settings->target.scope, &error))
        cli_fail("%s", error.message);
    settings->jobs = cli_jobs(jobs);
    settings->timeout = cli->timeout;
    settings->target.translator = cli->translator;
    settings->target.fixed = cli->options;
    settings->target.strict = cli->strict;
    settings->target.byte_mutations = !strcmp(mutator, "bytes");
}

int command_fuzz(Cli *cli) {
    CampaignSettings settings = {.on_progress = show_progress, .on_finding = show_finding, .on_warning = show_warning};
    parse(cli, &settings);
    Display display = {cli, &settings};
    settings.context = &display;
    settings.interrupted = cli_interrupted();
    CampaignProgress *progress = arena_new(cli->arena, CampaignProgress);
    Error error;
    bool sound = campaign_run(cli->arena, &settings, progress, &error);
    cli_progress_end();
    if (sound || progress->now.executions) {
        (cli->json ? print_json : print_summary)(&display, progress);
        warn_of_loose_ends(cli->arena, &settings, progress);
    }
    if (!sound)
        cli_fail("%s", error.message);
    return conclude(&settings, progress);
}
