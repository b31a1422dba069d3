"""`mslfuzz bisect`, on a repository whose translator prints one of a few recorded texts."""

import json
import os
import shlex

from harness import SIGNED_MAX, CliTest

BUILD = "test ! -e broken && echo >>\"$COUNT\" && { echo '#!/bin/sh'; cat body; } >translate"
ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.org",
               "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.org"}


class Bisect(CliTest):
    def setUp(self):
        super().setUp()
        self.clone = self.folder / "my clone"
        self.clone.mkdir()
        self.git("init", "-b", "main")
        self.bodies = {"declines": "spirv-dis - | grep -q OpAtomic && { echo 'not yet' >&2; exit 1; }; echo '// MSL'\n",
                       "cannot start": "exec ./absent\n"}
        for name, spec in (("right", "reference"), ("wrong", "reference:texture-sign")):
            msl = self.mslfuzz("translate", SIGNED_MAX, "--translator", spec, "--msl-version", "3.1").stdout
            self.bodies[name] = f"cat <<'END'\n{msl}END\n"
        self.bodies["garbled"] = self.bodies["right"].replace("main0(", "main0((")
        self.commits = 0

    def git(self, *words):
        return self.program("git", "-C", self.clone, *words, environment=ENVIRONMENT).stdout.strip()

    def commit(self, body, times=1, subject="a change"):
        """Returns the first of them."""
        made = []
        for _ in range(times):
            self.commits += 1
            (self.clone / "broken").unlink(missing_ok=True)
            (self.clone / ("broken" if body == "broken" else "body")).write_text(self.bodies.get(body, ""))
            (self.clone / f"file-{self.commits}").write_text("")
            self.git("add", "-A")
            self.git("commit", "-m", subject)
            made.append(self.git("rev-parse", "HEAD"))
        return made[0]

    def words(self, subject=SIGNED_MAX):
        options = ["--msl-version", "3.1"] if subject == SIGNED_MAX else []
        return ["bisect", subject, *options, "--repo", self.clone, "--build", BUILD, "--product", "translate",
                "--as", "cmd:{product}", "--cache", "the cache"]

    def bisect(self, *words, subject=SIGNED_MAX, status=0, **environment):
        return self.json(*self.words(subject), *words, status=status,
                         environment={"COUNT": str(self.folder / "count")} | environment)

    def test_the_cause_and_the_fix_are_named_and_builds_are_kept(self):
        self.commit("right", 9)
        cause = self.commit("wrong", 12)
        fix = self.commit("right", 3)
        first = self.bisect()
        self.assertEqual((first["mended_by"]["commit"], first["mended_by"]["before"]), (fix, "divergent"))
        self.assertEqual(first["builds"], len((self.folder / "count").read_text()))
        self.assertLessEqual(first["builds"], 7)
        self.assertEqual(self.bisect(), first | {"builds": 0})
        found = self.bisect("--new", fix + "^")["brought_by"]
        self.assertEqual((found["commit"], found["before"], found["after"]), (cause, "equivalent", "divergent"))

    def test_the_clone_is_left_as_it_was(self):
        old = self.commit("right", 2)
        cause = self.commit("wrong", 2)
        (self.clone / "body").write_text("work in progress")
        files = {path: path.read_bytes() for path in self.clone.rglob("*") if path.is_file()}
        found = self.bisect("--old", old, GIT_DIR=str(self.clone / ".git"), GIT_WORK_TREE=str(self.clone))
        self.assertEqual(found["brought_by"]["commit"], cause)
        self.assertEqual(files, {path: path.read_bytes() for path in self.clone.rglob("*") if path.is_file()})

    def test_a_commit_inside_a_merge_is_named(self):
        old = self.commit("right", 2)
        self.git("checkout", "-b", "topic")
        self.commit("right")
        cause = self.commit("wrong", 2)
        self.git("checkout", "main")
        self.commit("right", 3)
        self.git("merge", "--no-ff", "-m", "merge", "topic")
        self.assertEqual(self.bisect("--old", old)["brought_by"]["commit"], cause)

    def test_a_branch_from_before_the_fault_has_not_mended_it(self):
        self.commit("broken")
        self.commit("right")
        self.git("checkout", "-b", "topic")
        self.commit("right", 6)
        self.git("checkout", "main")
        old = self.commit("wrong", 2)
        fix = self.commit("right")
        self.git("merge", "-m", "merge", "topic")
        self.assertEqual(self.bisect("--old", old)["mended_by"]["commit"], fix)

    def test_a_branch_from_before_the_older_end_may_have_brought_it(self):
        self.commit("right")
        self.git("checkout", "-b", "topic")
        self.commit("right", 2)
        cause = self.commit("wrong", 2)
        self.git("checkout", "main")
        old = self.commit("right", 3)
        self.git("merge", "-m", "merge", "topic")
        self.assertEqual(self.bisect("--old", old)["brought_by"]["commit"], cause)

    def test_a_refusal_passes_unless_the_product_takes_nothing(self):
        old = self.commit("declines", 2)
        cause = self.commit("wrong", 2)
        self.commit("cannot start", 3)
        self.commit("wrong", 2)
        found = self.bisect("--old", old)["brought_by"]
        self.assertEqual((found["commit"], found["before"]), (cause, "declined"))

    def test_builds_of_another_script_are_not_taken(self):
        old = self.commit("right", 2)
        cause = self.commit("wrong", 2)
        script = self.write("build.sh", "echo '#!/bin/sh' >translate; git show HEAD^:body >>translate")
        late = self.bisect("--old", cause + "^", "--build", f"sh {shlex.quote(str(script))}")["brought_by"]
        self.assertNotEqual(late["commit"], cause)
        script.write_text(BUILD)
        self.assertEqual(self.bisect("--old", old, "--build", f"sh {shlex.quote(str(script))}")["brought_by"]["commit"],
                         cause)

    def test_other_faults_and_failed_builds_are_skipped(self):
        old = self.commit("declines", 2)
        self.commit("garbled", 3)
        self.commit("right")
        cause = self.commit("wrong")
        self.commit("broken", 3)
        self.commit("wrong")
        self.assertEqual(self.bisect("--old", old)["brought_by"]["commit"], cause)

    def test_a_skipped_neighbour_leaves_candidates(self):
        old = self.commit("right", 2)
        doubtful = {self.commit("garbled"), self.commit("broken"), self.commit("wrong", 2)}
        found = self.bisect("--old", old, status=125)
        self.assertEqual(set(found["candidates"]), doubtful)
        self.assertNotIn("brought_by", found)

    def test_a_finding_keeps_its_commit(self):
        self.mslfuzz("triage", SIGNED_MAX, "--translator", "reference:texture-sign", "--msl-version", "3.1",
                     "--out", "out", status=1)
        (finding,) = (self.folder / "out" / "findings").iterdir()
        for name, spec in (("right", "reference"), ("wrong", "reference:texture-sign")):
            msl = self.mslfuzz("translate", finding / "repro.spv", "--translator", spec).stdout
            self.bodies[name] = f"cat <<'END'\n{msl}END\n"
        self.commit("right", 2)
        cause = self.commit("wrong", 2, subject="Drop the <cast>")
        self.bisect(subject=finding)
        self.mslfuzz("triage", SIGNED_MAX, "--translator", "reference:texture-sign", "--msl-version", "3.1",
                     "--out", "out", status=1)
        self.assertEqual(json.loads((finding / "finding.json").read_text())["brought_by"]["commit"], cause)
        self.assertIn(f"{cause} (", (finding / "report.md").read_text())
        self.assertIn("Drop the \\<cast\\>", (finding / "report.md").read_text())

    def test_ends_that_are_alike_name_nothing(self):
        old = self.commit("wrong", 3)
        self.assertIn("both", self.bisect("--old", old, status=125)["message"])
        self.assertIn("--old", self.bisect(status=125)["message"])

    def test_the_fault_that_is_taken_up_is_named_at_once(self):
        old = self.commit("wrong", 2)
        self.commit("garbled", 2)
        lines = self.mslfuzz(*self.words(), "--old", old, environment={"COUNT": os.devnull}).stdout.splitlines()
        self.assertRegex(lines[0], "^fails .* ill-formed: looking for ill-formed/syntax/")
        self.assertRegex(lines[1], "^passes .* divergent: another fault, wrong-value/")

    def test_mistakes_are_named(self):
        self.commit("broken")
        self.assert_refused("build.log", *self.words())
        self.assert_refused("has no commit 'nowhere'", *self.words(), "--old", "nowhere")
        self.assert_refused("--build", "bisect", SIGNED_MAX, "--repo", self.clone)
        self.assert_refused("not a finding", *self.words(self.clone))
        self.assert_refused("not a git repository", "bisect", SIGNED_MAX, "--repo", ".", "--build", "true",
                            "--cache", "cache")
