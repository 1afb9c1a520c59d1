"""What every page shares: typed numbers, saved work and double clicks."""

from playwright.sync_api import expect

from tests.browser.test_playground import expect_step, show

TYPED = {
    "0,05": 0.05,
    "0,050": 0.05,
    "1/2": 0.5,
    "\u20130,5": -0.5,
    "\u22123.2e\u22127": -3.2e-7,
    "\u00a012\u202f000,5 ": 12000.5,
    "1,234.5": 1234.5,
    "1.234.567": 1234567,
    "1.250": 1.25,
    "\uff10\uff0c\uff15": 0.5,
    "3 \u00d7 10^-4": 3e-4,
    "5 %": 0.05,
    "1,250": "“1,250” could mean 1.25 or 1250. Type one of those.",
    "": "Type a number.",
} | {text: f"“{text}” is not a number." for text in ("1 1/2", "1/0", "0x10", "1,2,3", "10²", "1/")}
COUNTS = {
    "1,000": 1000,
    "1.000": "“1.000” could mean 1 or 1000. Type one of those.",
    "2,5": "Type a whole number.",
    "0": "Type 1 or more.",
}
READ = """async ([texts, bounds]) => {
  const { readNumber } = await import("/static/shared/numbers.js");
  return texts.map((text) => {
    try { return readNumber(text, bounds); } catch (error) { return error.message; }
  });
}"""
NOTE = """async () => {
  const { keepTyped } = await import("/static/shared/saved.js");
  document.body.prepend(keepTyped("note", document.createElement("textarea")));
}"""


def test_numbers_are_read_as_typed_work_is_kept_and_a_double_click_acts_once(page):
    show(page)
    for cases, bounds in ((TYPED, {}), (COUNTS, {"whole": True, "min": 1})):
        assert dict(zip(cases, page.evaluate(READ, [list(cases), bounds]), strict=True)) == cases

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_label("One step").dblclick()
    expect_step(page, 1)
    assert sum("/step?" in url for url in asked) == 1
    page.get_by_label("Add a hidden layer").dblclick()
    expect(page.locator("#depth")).to_have_text("4 hidden layers")

    page.evaluate(NOTE)
    page.fill("textarea", "mine")
    page.reload()
    page.evaluate(NOTE)
    expect(page.locator("textarea")).to_have_value("mine")


WORDED = {
    "hidden[0].dropout: Input should be less than 1": "Dropout of layer 1 must be less than 1.",
    "training.batch_size: Input should be greater than or equal to 1; seed: Input should be a "
    "valid integer, got a number with a fractional part": (
        "Batch size must be at least 1. Seed must be a whole number."
    ),
    "file: is over 5 MB; load a smaller network": "The file is over 5 MB; load a smaller network.",
    "sheet: The sheet is empty. Choose another.": "The sheet is empty. Choose another.",
    "data.inputs[2][0]: NaN cannot be used": "Inputs (row 3, column 1): NaN cannot be used.",
    "hidden[1]: needs an image": "Layer 2 needs an image.",
}
WORD = """async (details) => {
  const { inWords } = await import("/static/shared/wording.js");
  return details.map((detail) => inWords(detail, detail.split(":")[0]).message);
}"""


def test_errors_are_worded_for_people_and_appear_beside_their_control(page, problems):
    problems.allow("413")
    show(page)
    assert page.evaluate(WORD, list(WORDED)) == list(WORDED.values())

    refusal = {"detail": "memory: the server ran out", "field": "memory"}
    page.route("**/step?*", lambda route: route.fulfill(status=413, json=refusal))
    button = page.get_by_label("One step")
    button.click()
    error = page.get_by_text("The server ran out.", exact=True)
    expect(error).to_be_visible()
    assert all(abs(error.bounding_box()[it] - button.bounding_box()[it]) < 80 for it in "xy")
