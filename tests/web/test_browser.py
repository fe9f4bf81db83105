"""The review page in a real browser, with each result checked in the files."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import eventually, need_program

ODD = '<b>O\'Neil & "Jo"</b>'
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    need_program("chromium")
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium"), "chromium_sandbox": os.geteuid() != 0}
        yield playwright.chromium.launch(args=QUIET, **options)


@pytest.fixture
def visit(browser):
    """A broken script, a breach of the content policy and a request to elsewhere each fail the test."""
    contexts, faults = [], []

    def visit(link, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(link) or faults.append(request.url))
        page.goto(link)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def family(library):
    for number in range(3):
        library.add(f"grace{number}.jpg", "grace")
    for number in range(2):
        library.add(f"eileen{number}.jpg", "eileen")
    library.scan()
    return library


def tagged(library, who, numbers, name):
    expected = {f"{who}{number}.jpg.xmp": [name] for number in numbers}
    eventually(lambda: {path: names for path, names in library.tags().items() if who in path} == expected)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_a_group_is_named_and_that_is_undone_by_keyboard_alone(family, visit):
    page = visit(family.review())
    expect(page.get_by_role("checkbox")).to_have_count(3)
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.type("Grace")
    for key in ("Shift+Tab", "Shift+Tab", "ArrowRight", "Space"):
        page.keyboard.press(key)
    odd = page.locator("input[type=checkbox]:not(:checked)").get_attribute("value")
    page.keyboard.press("p")
    expect(page.get_by_role("dialog")).to_contain_text(odd)
    page.wait_for_function("() => document.querySelector('.whole img').naturalWidth === 400")
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    left_out = next(face["path"][-5] for face in family.faces() if face["id"] == odd)
    tagged(family, "grace", set("012") - {left_out}, "Grace")
    expect(page.get_by_role("checkbox")).to_have_count(2)  # the next question
    expect(page.locator("#last")).to_have_text("Confirmed 2 faces as Grace, rejected 1 face as Grace")

    with page.expect_navigation():
        page.keyboard.press("Control+z")
    tagged(family, "grace", [], "Grace")
    expect(page.get_by_role("checkbox")).to_have_count(3)


def test_a_suggestion_is_rejected_another_is_accepted_and_both_are_undone(family, visit):
    family.reference("Grace", "grace")
    family.configure(people={"Grace": {"automatic": False}})
    family.scan()
    page = visit(family.review())
    expect(page.get_by_role("heading", level=1)).to_have_text("Are these Grace?")
    rejected = family.face("grace1.jpg")["id"]
    page.locator(f"[type=checkbox][value={rejected}]").uncheck()
    press(page, "Accept ticked, reject the rest")
    tagged(family, "grace", [0, 2], "Grace")
    assert family.face("grace1.jpg")["person"] is None
    page.get_by_role("link", name="History").click()
    with page.expect_navigation():
        page.get_by_role("listitem").first.get_by_role("button", name="Undo").click()
    tagged(family, "grace", [], "Grace")
    eventually(lambda: family.status()["suggested"] == 3)


def test_rejecting_a_written_name_takes_it_out_of_the_file_and_undo_puts_it_back(family, visit):
    family.reference("Grace", "grace")
    family.scan()
    page = visit(link := family.review())
    page.goto(f"{link}person?name=grace")
    page.locator(f"[type=checkbox][value={family.face('grace1.jpg')['id']}]").check()
    press(page, "Not Grace")
    tagged(family, "grace", [0, 2], "Grace")
    press(page, "Undo")
    tagged(family, "grace", [0, 1, 2], "Grace")


def test_a_name_stays_text_in_every_view_and_in_the_file(family, visit):
    page = visit(link := family.review())
    page.get_by_label("Name", exact=True).fill(ODD)
    press(page, "Save name")
    tagged(family, "grace", range(3), ODD)
    family.configure(naming={"automatic": "never"})
    family.add("<i>later.jpg", "grace")
    eventually(lambda: family.status()["suggested"] == 1)
    for view in ("people", "suggestions"):
        page.goto(link + view)
        page.get_by_role("link", name=ODD).click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(ODD)
        assert page.locator("b, i").count() == 0 and ODD in page.title()
    for view in ("history", f"face?id={family.face('<i>later.jpg')['id']}"):
        page.goto(link + view)
        expect(page.get_by_role("main")).to_contain_text(ODD)
        assert page.locator("b, i").count() == 0
    assert page.locator("#names option").get_attribute("value") == ODD
    press(page, "Confirm")
    tagged(family, "<i>later", [""], ODD)


def test_a_name_that_is_refused_loses_no_tick(family, visit):
    page = visit(family.review())
    page.get_by_role("checkbox").first.uncheck()
    page.get_by_label("Name", exact=True).fill("2019")
    page.get_by_role("button", name="Save name").click()
    expect(page.get_by_role("alert")).to_contain_text("all digits")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)


def test_rename_asks_before_it_merges_and_works_without_scripts(family, visit):
    page = visit(link := family.review(), java_script_enabled=False)
    for name in ("Grace", "Eileen"):
        page.get_by_label("Name", exact=True).fill(name)
        press(page, "Save name")
    tagged(family, "eileen", range(2), "Eileen")
    page.goto(f"{link}person?name=Eileen")
    page.get_by_text("Rename or merge").click()
    page.get_by_label("New name").fill("grace")
    press(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("Are Eileen and Grace one person?")
    press(page, "Merge them")
    tagged(family, "eileen", range(2), "Grace")


def test_strangers_are_ignored_in_bulk_on_a_phone_and_every_control_has_a_label(family, visit):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}
    page = visit(link := family.review(), **phone)
    face = family.face("grace0.jpg")["id"]
    for view in ("", "alone", "suggestions", "merges", "people", "history", "progress", f"face?id={face}", "groups"):
        page.goto(link + view)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, view
        nameless = r"(?m)^\s*- (button|checkbox|combobox|textbox|link|img)(:|$| \[)"
        assert not re.search(nameless, page.locator("body").aria_snapshot()), view
    page.get_by_role("button", name="All or none").tap()
    press(page, "Ignore as strangers")
    expect(page.get_by_role("main")).to_contain_text("No group is waiting")
    eventually(lambda: family.status()["ignored"] == 5)
