"""The page against the native lab, NumPy and jsonschema. .ci/checks/28-web.sh runs this."""

import json
import subprocess
import unittest

import jsonschema
import numpy
from lab_page import PAGE, ROOT, in_chromium

CUTS = ["top_n_sigma", "top_k", "top_p", "min_p", "typical_p"]
MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</td><b>bold</b>",
    "</script><i>",
    "&lt;&amp;",
    "${1+1} @food_txt@",
    "寿司 🍣 é",
]


def setUpModule():
    PageTest.lab = unittest.enterModuleContext(in_chromium())


def native_lab(row, *flags):
    command = [ROOT / "build/bin/lab", "-", *flags]
    return subprocess.run(command, input=row, capture_output=True, encoding="utf-8", timeout=120)


class PageTest(unittest.TestCase):
    def setUp(self):
        self.page = self.lab.page
        self.lab.load()

    def tearDown(self):
        self.assertEqual(self.lab.faults, [])
        self.assertEqual([url for url in self.lab.requests if not url.startswith("blob:")], [PAGE.as_uri()])

    def assert_close(self, found, wanted):
        """None must stand against None."""
        numpy.testing.assert_allclose(numpy.array(found, float), numpy.array(wanted, float), 1e-9, 1e-12)

    def run_native(self, *more, order=("temperature", *CUTS)):
        """The native lab on what the page's controls hold."""
        names = [*order, "draws", "seed"]
        row, *values = self.page.evaluate("ids => ids.map(id => byId(id).value)", ["row", *names])
        flags = [f"--{name}={value}" for name, value in zip(names, values, strict=True) if value]
        return native_lab(row, *flags, *more)

    def assert_as_native(self, *more, **options):
        self.assertEqual(self.lab.text("#row-error"), "")
        native = json.loads(self.run_native("--json", *more, **options).stdout)
        self.assertEqual(json.loads(self.lab.text("#record")), native["config"])

        names = [stage["stage"] for stage in native["stages"]]
        for line, stage in zip(self.lab.table("stages"), native["stages"], strict=True):
            self.assertEqual(line["label"], stage["stage"].split("(")[0])
            keys = ["kept", "mass", "entropy", "effective_choices"]
            self.assert_close(line["values"], [stage[key] for key in keys])

        for line, token in zip(self.lab.table("probabilities"), native["tokens"], strict=True):
            self.assertEqual(line["label"], token["label"])
            self.assert_close(line["values"], token["probabilities"])
            self.assertEqual(line["struck"], token["removed_by"] is not None)
            self.assertEqual(line["cut_at"], names.index(token["removed_by"]) if line["struck"] else -1)

        histogram = self.lab.table("histogram")
        self.assertEqual(sum(line["values"][0] for line in histogram), native["draws"])
        listed = [line for line in histogram if line["label"] != "others"]
        for line, token in zip(listed, [t for t in native["tokens"] if t["expected"] > 0], strict=True):
            self.assertEqual((line["label"], line["values"][0]), (token["label"], token["drawn"]))
            self.assert_close(line["values"][1], token["expected"])
        return native


class Sliders(PageTest):
    def test_each_slider_by_keyboard_and_mouse(self):
        records = [self.assert_as_native()["config"]]
        for name, keys in [
            ("temperature", ["PageUp", "PageUp", "ArrowRight"]),
            ("top_k", ["ArrowRight"]),
            ("top_p", ["ArrowRight", "ArrowRight"]),
            ("top_n_sigma", ["PageUp"] * 5),
            ("min_p", ["PageUp", "PageUp"]),
            ("typical_p", ["PageDown", "PageDown"]),
        ]:
            self.page.focus(f"#{name}")
            self.lab.press(*keys)
            records.append(self.assert_as_native()["config"])
            self.assertNotEqual(records[-1].get(name), records[-2].get(name))
            self.assertEqual(float(self.lab.text(f"output[for={name}]")), records[-1][name])
        self.assertEqual(len(records[-1]["order"]), 6)

        # A drag asks faster than the library answers.
        box = self.page.locator("#temperature").bounding_box()
        self.page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"], box["y"], steps=12)
        self.page.mouse.up()
        self.lab.settle()
        self.assertEqual(self.assert_as_native()["config"]["temperature"], 3)

        self.lab.click("#temperature-last")
        self.assertEqual(
            self.assert_as_native(order=[*CUTS, "temperature"])["config"]["order"][-1], "temperature"
        )

    def test_both_ends_of_each_slider(self):
        for name in ["temperature", *CUTS]:
            start = self.page.input_value(f"#{name}")
            for key in ["Home", "End"]:
                self.page.focus(f"#{name}")
                self.lab.press(key)
                self.assert_as_native()
            self.lab.fill(**{name: start})

    def test_numbers_are_spelled_as_in_the_terminal_and_bars_are_to_scale(self):
        terminal = [line.split() for line in self.run_native().stdout.splitlines()]
        words = [[word for word in line if word.isascii() and word != "cut"] for line in terminal]
        for line in self.lab.table("probabilities") + self.lab.table("histogram"):
            self.assertIn([line["label"], *filter(None, line["texts"])], words)
        for line in self.lab.table("stages"):
            self.assertIn(line["texts"], [found[:4] for found in words])

        for table in ["probabilities", "histogram"]:
            pair = "bar => [bar.getBoundingClientRect().width, Number(bar.previousSibling.value)]"
            widths, values = numpy.array(self.lab.each(f"#{table} td:last-child .bar", pair)).T
            self.assertGreater(widths.max(), 50)
            numpy.testing.assert_allclose(widths, values / values.max() * widths.max(), atol=0.1)

    def test_seeds(self):
        self.lab.fill(seed=2**64 - 1)
        self.assert_as_native()
        self.assertEqual(self.lab.text("#histogram-title"), f"1000 draws, seed {2**64 - 1}")
        self.page.select_option("#draws", "10000")
        self.lab.fill(seed="")
        self.assert_as_native("--seed", self.lab.text("#histogram-title").split()[-1])


class Rows(PageTest):
    def test_rows_as_people_paste_them(self):
        wide = numpy.random.default_rng(0).normal(size=500).round(3).tolist()
        self.lab.fill(top_k=0)
        for row in ["tensor([4.5, -inf, 3])", "token;logit\na;4,1\nb;\u22120,5\nTotal;3,6", str(wide)]:
            self.lab.fill(row=row)
            self.assert_as_native()
            notes = [f"lab: n{note[1:]}" for note in self.lab.each("#row-notes li", "li => li.textContent")]
            self.assertEqual(notes, self.run_native().stderr.splitlines())
        self.assertEqual(self.lab.text("#unlisted"), "and 480 more")
        self.assertEqual(self.lab.table("histogram")[-1]["label"], "others")

    def test_errors_are_the_native_ones_and_the_page_recovers(self):
        for field, bad, good in [
            ("row", "a 1\nb oops", "1 2"),
            ("row", "1 nan", "1 3"),
            ("row", "-inf -inf", "1 4"),
            ("row", "", "1 5"),
            ("row", "1 x" + "é" * 30, "1 6"),
            ("seed", "-1", "7"),
        ]:
            self.lab.fill(**{field: bad})
            native = self.run_native().stderr.strip().removeprefix("lab: ").removeprefix("-: ")
            self.assertTrue(native)
            self.assertEqual(self.lab.text("#row-error"), native)
            self.assertEqual(self.page.locator("#row-panel .results[inert]").count(), 1)
            self.lab.fill(**{field: good})
            self.assert_as_native()
        self.assertEqual(self.page.locator("[inert]").count(), 0)

    def test_a_long_job_is_given_up_for_a_newer_one(self):
        self.lab.fill(row="0 " * 2000, top_k=0)
        self.page.eval_on_selector("#draws", "draws => draws.add(new Option('10000000'))")
        with self.page.expect_worker():
            self.page.select_option("#draws", "10000000")
            self.page.select_option("#draws", "10")
        self.lab.settle()
        self.assert_as_native()


class Schemas(PageTest):
    def legal(self):
        return {token["text"] for token in self.lab.tokens() if not token["struck"]}

    def test_what_the_mask_vetoes(self):
        for taken, legal in [
            ([], {"{", '{"'}),
            (['{"'], {"name", "age", "eats", "n", "a", "e"}),
            (["age", '":'], {" ", " 36"}),
            ([" ", "1", "2"], {"0", ",", "."}),
            (["0", ",", ' "'], {"name", "eats", "n", "e"}),
            (["eats", '":', ' "'], {"pizza", "kale", "p", "k"}),
            (["kale"], {'"', '",'}),
            (['",', ' "', "name", '":', ' "', "Ada", '"}'], {"<end>"}),
        ]:
            self.lab.take(*taken)
            self.assertEqual(self.legal(), legal, self.lab.text("#written"))
            self.assertIn(f"allows {len(legal)} of", self.lab.text("#verdict"))
        self.assertEqual(self.lab.text("#written"), '{"age": 120, "eats": "kale", "name": "Ada"}')

        self.lab.click("#vocabulary button:has-text('Sure')")
        self.assertEqual(self.lab.text("#refusal"), "Not taken: Sure (the grammar forbids token 1)")
        self.lab.click("#back")
        self.assertEqual(self.lab.text("#refusal"), "")
        self.assertTrue(self.lab.text("#written").endswith("Ada"))
        self.lab.click("#restart")
        self.assertEqual(self.legal(), {"{", '{"'})

    def test_draws_are_numpys_from_the_models_legal_tokens(self):
        # A struck token shows the model's own probability. At the end all are struck but one.
        self.lab.click("#finish")
        whole = self.lab.text("#written")
        model = numpy.array([token["share"] for token in self.lab.tokens()])
        model[0] = 1 - model[1:].sum()
        self.lab.click("#restart")

        generator = numpy.random.Generator(numpy.random.Philox(key=numpy.array([42, 0], numpy.uint64)))
        written = ""
        self.page.focus("#draw")
        while not written.endswith("<end>"):
            tokens = self.lab.tokens()
            legal = numpy.array([not token["struck"] for token in tokens])
            masked = model * legal / model[legal].sum()
            numpy.testing.assert_allclose(
                [t["share"] for t in tokens], numpy.where(legal, masked, model), 1e-4
            )
            mass = float(self.page.get_attribute("#verdict data", "value"))
            numpy.testing.assert_allclose(mass, model[legal].sum(), 1e-4)
            written += tokens[generator.choice(len(tokens), p=masked)]["text"]
            self.lab.press("Enter")
            self.assertEqual(self.lab.text("#written"), written)
        self.assertEqual(written, whole)

    def test_walks_through_an_edited_schema_fit_it(self):
        item = {
            "anyOf": [{"enum": ["größe", 'a"b']}, {"type": "boolean"}, {"type": "string", "format": "date"}]
        }
        schema = {"type": "array", "items": item, "minItems": 2, "maxItems": 4}
        self.lab.take("{")
        self.lab.fill(schema=json.dumps(schema, ensure_ascii=False))
        self.assertEqual(self.legal(), {"["})
        texts = set()
        for seed in range(5):
            self.lab.fill(**{"walk-seed": seed})
            self.lab.click("#finish")
            texts.add(self.lab.text("#written"))
            self.lab.click("#restart")
        self.assertGreater(len(texts), 2)
        for text in texts:
            instance = json.loads(text.removesuffix("<end>"))
            jsonschema.validate(instance, schema, format_checker=jsonschema.FormatChecker())

    def test_a_bad_schema_is_named_and_the_page_recovers(self):
        for schema, cause in [
            ('{"type": }', "line 1, column 10"),
            ('{"$dynamicRef": "#a"}', "$dynamicRef"),
            ('{"type": "integer", "minimum": 2, "maximum": 1}', "satisf"),
            ('{"items":' * 5000, "nested deeper"),
        ]:
            self.lab.fill(schema=schema)
            self.assertIn(cause, self.lab.text("#schema-error"))
        deep = '{"type": "array", "minItems": 1, "items":' * 250 + "true" + "}" * 250
        self.lab.fill(schema=deep)
        self.assertEqual((self.lab.text("#schema-error"), self.legal()), ("", {"["}))


class Text(PageTest):
    def assert_no_markup(self):
        self.assertEqual(self.page.locator("main :is(img, b, i, script)").count(), 0)

    def test_labels_and_errors_stay_text(self):
        self.lab.fill(row="\n".join(f'"{label}" 1.5' for label in MARKUP))
        for table in ["probabilities", "histogram"]:
            self.assertEqual([line["label"] for line in self.lab.table(table)], MARKUP)
        self.assert_as_native()
        self.assert_no_markup()
        self.lab.fill(row=f'1 "{MARKUP[0]}"')
        self.assertIn(MARKUP[0], self.lab.text("#row-error"))
        self.assert_no_markup()

    def test_a_schemas_words_stay_text(self):
        self.lab.fill(schema=json.dumps({"enum": MARKUP, "format": "<b>new</b>"}))
        self.assertIn("<b>new</b>", self.lab.text("#schema-notes"))
        self.lab.take('"', "<", "i")
        self.assertIn(MARKUP[0][2:].replace(" ", "␣"), self.lab.text("#verdict"))
        self.lab.take(MARKUP[1])
        self.assertIn(MARKUP[1], self.lab.text("#refusal"))
        self.assert_no_markup()
        for word in MARKUP:
            self.lab.click("#restart")
            self.lab.take('"', word, '"')
            self.assertEqual(json.loads(self.lab.text("#written")), word)
            self.assert_no_markup()
        self.lab.fill(schema=json.dumps({"$ref": MARKUP[0]}))
        self.assertIn(MARKUP[0], self.lab.text("#schema-error"))
        self.assert_no_markup()


class Access(PageTest):
    def test_a_walk_by_keyboard(self):
        self.page.focus("#restart")
        self.lab.press("Tab", "Enter", "ArrowDown", "ArrowRight", "Space")
        self.assertEqual(self.lab.text("#written"), '{"age')
        self.lab.press("Shift+Tab", "Shift+Tab", "Enter")
        self.assertEqual(self.lab.text("#written"), '{"')

    def test_a_narrow_dark_screen(self):
        self.lab.load(width=320, dark=True)
        self.lab.fill(row=f"{'w' * 200} 3.0\nb 2.0\nc -9.0", min_p=0.1)
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 320)
        self.assertIn("cut by top_p", self.page.inner_text("#probabilities tbody tr:last-child"))
        colours = "node => [getComputedStyle(node).backgroundColor, getComputedStyle(node).color]"
        paper, ink = (sum(json.loads(f"[{rgb[4:-1]}]")) for rgb in self.lab.each("body", colours)[0])
        self.assertTrue(paper < 150 and ink > 600, (paper, ink))


if __name__ == "__main__":
    unittest.main()
