"""The HTML report, in a real browser."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import Browser
from harness import MSLFUZZ
from test_report import FAULTY, HOSTILE

COUNT = 30


def row(number, cell=""):
    return f"#findings tbody tr:has(a[href='#fault%2B{number:02}']) {cell}"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="mslfuzz-test-", ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        folder = Path(scratch.name)
        cls.browser = Browser(folder / "profile")
        cls.addClassCleanup(cls.browser.close)
        out = folder / "out"
        subprocess.run([MSLFUZZ, "fuzz", *FAULTY, "--stop-on-first", "--seed", "1", "--time", "120", "--out", out],
                       capture_output=True)
        (found,) = (out / "findings").iterdir()
        cls.record = json.loads((found / "finding.json").read_text())
        (found / "finding.json").unlink()
        for number in range(COUNT):
            record = cls.record | {"signature": f"fault+{number:02}", "title": f"Fault {number:02}"}
            if number % 3 == 2:
                record |= {"verdict": "ill-formed", "msl": f"first\n\nonly_in_{number}\n", "line": 3, "key": ""}
            if number == COUNT - 1:
                record |= dict.fromkeys(["title", "why", "message", "expected", "actual", "translator", "msl"], HOSTILE)
                record["brought_by"] = dict.fromkeys(["commit", "date", "subject", "before", "after"], HOSTILE)
            (out / "findings" / record["signature"]).mkdir()
            (out / "findings" / record["signature"] / "finding.json").write_text(json.dumps(record))
        subprocess.run([MSLFUZZ, "report", out, "-o", folder / "report.html"], check=True, capture_output=True)
        cls.page = folder / "report.html"
        cls.address = cls.page.as_uri()

    def text(self, selector):
        return self.browser.value(f"document.querySelector({json.dumps(selector)}).textContent")

    def assert_shows(self, number):
        self.assertEqual(self.browser.value("location.hash"), f"#fault%2B{number:02}")
        self.assertEqual(self.text("#detail h3"), f"Fault {number:02}")
        self.assertEqual(self.text("tr[aria-current=true]:not([hidden]) a"), f"Fault {number:02}")

    def assert_in_view(self):
        self.assertTrue(self.browser.value("""(() => {
            const box = selector => document.querySelector(selector).getBoundingClientRect();
            const heading = box("#detail h3"), row = box("tr[aria-current]"), list = box(".scroll:has(#findings)");
            return document.activeElement.matches("#detail h3") && heading.top >= 0 && heading.bottom <= innerHeight &&
                row.top >= list.top && row.bottom <= list.bottom + 1;
        })()"""))

    def test_the_address_follows_clicks_and_back(self):
        self.browser.open(self.address)
        self.assert_shows(0)
        self.assertEqual(self.browser.value("scrollY"), 0)
        for number, cell in ((20, "td:last-child"), (3, "a"), (3, "code")):
            self.browser.click(row(number, cell))
            self.assert_shows(number)
            self.assert_in_view()
        self.browser.change_address("history.back()")
        self.assert_shows(20)
        self.assert_in_view()

    def test_the_address_follows_the_filter_and_a_link_lifts_it(self):
        self.browser.open(self.address)
        self.browser.type_into("#search", "ONLY_IN_14")
        self.assert_shows(14)
        self.assertEqual(self.browser.value("document.activeElement.id"), "search")
        self.browser.change_address("location.hash = '#fault+07'")
        self.assert_shows(7)
        self.assertEqual(self.text("#shown"), f"{COUNT} of {COUNT}")
        self.browser.type_into("#search", "nothing has this")
        self.assertEqual(self.browser.value("[location.hash, document.getElementById('detail').hidden]"), ["", True])

    def test_a_link_opens_its_finding_and_an_unknown_one_says_so(self):
        self.browser.open(self.address + "#fault%2B25")
        self.assert_shows(25)
        self.assert_in_view()
        for unknown in ("gone", "%E0%A4%A"):
            self.browser.open(f"{self.address}#{unknown}")
            self.assert_shows(0)
            self.assertIn(unknown, self.text("#notice"))

    def test_search_covers_verdicts_and_listings(self):
        self.browser.open(self.address)
        for words, count in (("divergent", 20), ("ill-formed", 10), ("OpImageTexelPointer ill-formed", 10),
                             ("GLSL", 0)):
            self.browser.type_into("#search", words)
            self.assertEqual(self.text("#shown"), f"{count} of {COUNT}")

    def test_listings_mark_a_line_and_copy_whole(self):
        self.browser.open(self.address)
        self.assertRegex(self.text("#spirv mark"), "OpAtomicSM")
        self.assertRegex(self.text("#msl mark"), "atomic_fetch_m")
        self.browser.click(row(2))
        self.browser.value("void (navigator.clipboard.writeText = async text => { window.copied = text; })")
        self.browser.click("#msl button")
        self.assertEqual(self.browser.value("copied"), "first\n\nonly_in_2\n")
        selected = self.browser.value("getSelection().selectAllChildren(document.querySelector('#msl pre')),"
                                      "String(getSelection())")
        self.assertEqual(selected.rstrip("\n"), "first\n\nonly_in_2")

    def test_the_list_fits_a_phone(self):
        self.browser.open(self.address, width=390)
        self.assertEqual(self.browser.value("""[document.documentElement, document.querySelector(".scroll")]
            .map(element => element.scrollWidth - element.clientWidth)"""), [0, 0])
        self.browser.click(row(12))
        self.assert_shows(12)
        self.assert_in_view()

    def test_text_stays_text(self):
        self.browser.open(f"{self.address}#fault%2B{COUNT - 1}")
        self.assertEqual(self.text("#detail h3"), HOSTILE.replace("\x1b", "\\u001b"))
        self.assertEqual(self.browser.value("document.images.length"), 0)

    def test_the_campaign_is_drawn_and_its_words_explained(self):
        self.browser.open(self.address)
        self.assertEqual(self.browser.value("document.querySelectorAll('polyline').length"), 3)
        share = self.browser.value("""gridTable("x", {operations: ["a"], places: ["b"], versions: ["c"],
            cells: [[0, 0, 0, 200, 2]]}).querySelector(".failed").style.getPropertyValue("--share")""")
        self.assertEqual(share, "1%")
        for grid in ("grid", "areas"):
            self.assertGreater(self.browser.value(f"document.querySelectorAll('#{grid} .failed').length"), 0)
        words = self.browser.value("[...document.querySelectorAll('#words dt')].map(word => word.textContent)")
        self.assertLessEqual(set(self.browser.value("Object.keys(data.campaign.verdicts)")), set(words))
