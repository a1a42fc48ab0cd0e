# SPDX-License-Identifier: GPL-2.0
"""Use the pages that stitch_flame.sh has made, and hold their numbers against fold's."""
import unittest
from pathlib import Path

from browser import Browser


def folded(path: str, *parts: str) -> int:
    """Return the sum of the stacks that have one of these in them."""
    lines = [line.rsplit(" ", 1) for line in Path(path).read_text("utf-8").splitlines()]
    return sum(int(count) for stack, count in lines if any(part in stack for part in parts))


class Page(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.__exit__)

    def setUp(self) -> None:
        self.browser.open("page.html")

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors, [])
        self.assertEqual([url for url in self.browser.requests
                          if not url.startswith("data:") and ".html" not in url], [])

    def names(self, selector: str = ".frame") -> list[str]:
        return [text.split("  ")[0] for text in self.browser.texts(selector)]

    def tip(self, name: str) -> str:
        self.browser.hover(".frame", name)
        return "\n".join(self.browser.texts("#tip div"))

    def test_numbers(self) -> None:
        for name, stack in ("main", "main;"), ("parse", "main;parse"), ("draw", "render;draw"):
            count = folded("folded.txt", stack)
            self.assertIn(f"{count} samples, {count}.00%", self.tip(name))

    def test_verdict(self) -> None:
        self.assertIn("88 of 100 stacks (88.0%) are whole", self.browser.texts("#wholeness")[0])
        self.assertEqual(self.names(".frame.inferred"), ["main"])
        self.assertIn("Inferred in 12.82% (joined)", self.tip("main"))
        self.assertIn("Cure: Record with", self.tip("[full-dump"))

    def test_names_stay_text(self) -> None:
        self.browser.click(".frame", "</scr")
        self.assertIn("</script><!--&amp;\ufffd", self.tip("</scr"))
        self.assertEqual(self.browser.texts("h1"), ["<b>.data"])
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('b, img').length"), 0)
        self.assertIn("<b>.data", self.browser.evaluate("document.title"))

    def test_short_names(self) -> None:
        self.assertIn("void ns::sort<std::vector<int> >(int*)", self.tip("sort"))

    def test_zoom_is_kept_in_the_address(self) -> None:
        zoomed = ["all", "main", "render", "draw", "draw", "lex"]
        self.browser.click(".frame", "render")
        self.assertEqual(self.names(), zoomed)
        fragment = self.browser.evaluate("location.hash")

        self.browser.evaluate("new Promise(done => { addEventListener('hashchange', () => "
                              "location.hash || done()); history.back(); })")
        self.assertIn("parse", self.names())
        self.browser.open("page.html", fragment)
        self.assertEqual(self.names(), zoomed)

    def test_search_counts_a_sample_once(self) -> None:
        for query, parts in ("DRAW", ["draw"]), ("/^(lex|draw)$/", ["lex", "draw"]):
            self.browser.press("/", *query)
            self.assertIn(f" {folded('folded.txt', *parts)} samples",
                          self.browser.texts("#matched")[0])
            self.assertEqual(set(self.names(".match")), set(parts))
            self.browser.press("Escape")
        self.browser.press("/", *"/(/")
        self.assertIn("no regular expression", self.browser.texts("#matched")[0])

    def test_inverted(self) -> None:
        self.browser.click("button", "Inverted")
        self.assertEqual(self.names()[:2], ["all", "lex"])
        self.assertIn(f"{folded('folded.txt', 'parse;lex')} samples", self.tip("parse"))

    def test_callers_by_keyboard(self) -> None:
        self.browser.press("ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "c")
        self.assertEqual(self.names(".frame:not(.missing)"), ["parse", "main"])
        self.assertIn(f"{folded('folded.txt', 'parse')} samples", self.tip("parse"))
        self.browser.press("Escape", "1", "ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.names(), ["all", "start", "lex"])

    def test_table(self) -> None:
        self.browser.press("3")
        self.assertEqual(self.browser.texts("td")[:3],
                         ["92.0 \u00b5s (92.00%)", "92.0 \u00b5s (92.00%)", "lex"])
        self.browser.press("ArrowDown", "Enter")
        self.assertEqual(self.names()[:2], ["lex", "parse"])

    def test_thread(self) -> None:
        self.browser.choose("#thread", "<img/src=x>")
        self.assertEqual(self.names(), ["all", "start", "lex"])
        self.assertIn("10 samples, 100.00%", self.tip("lex"))

    def test_light_and_dark(self) -> None:
        paper = "getComputedStyle(document.body).backgroundColor"
        first = self.browser.evaluate(paper)
        self.browser.press("d")
        self.assertNotEqual(self.browser.evaluate(paper), first)

    def test_deep_stack(self) -> None:
        self.browser.open("deep.html")
        self.browser.press("End")
        self.assertEqual(self.names(".frame.chosen"), ["leaf"])
        self.assertLess(len(self.names()), 100)
        self.browser.press("Enter", "2", "End")
        self.assertEqual(self.names(".frame.chosen"), ["main"])

    def test_comparison(self) -> None:
        self.browser.open("diff.html")
        self.assertEqual(self.names(".frame.more"), ["all", "main", "cache"])
        self.assertIn("render", self.names(".frame.less"))
        self.assertIn("-10.0 \u00b5s (-20.0%), within sampling noise", self.tip("parse"))

    @unittest.skipUnless(Path("waits.html").exists(), "cannot record waits")
    def test_wall_time(self) -> None:
        self.browser.open("waits.html")
        self.assertEqual(self.names(".frame.wait"), [])
        self.browser.choose("#measure", "Wall time")
        self.browser.press("/", *"[sleeping]")
        share = 100 * folded("wall.txt", "[sleeping]") / folded("wall.txt", "")
        self.assertIn(f"{share:.2f}%", self.browser.texts("#matched")[0])


if __name__ == "__main__":
    unittest.main()
