"""Each of the page's jobs, from end to end in Chromium."""

import math
import re

import numpy as np
import pytest
import soundfile
from browsing import PHONE, button, choose, chromium, downloaded, go_to, join, region, tab
from playwright.sync_api import expect

import earwitness
from earwitness.wording import ratio_text

MARKUP = '<img src=x onerror="alert(1)"> a/b?#%'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="module")
def browser(folder):
    # It must close with this module: until then Playwright's event loop occupies the thread.
    with chromium(folder / "microphone.wav") as browser:
        yield browser


@pytest.fixture
def page(browser, service):
    with tab(browser, service) as page:
        yield page


@pytest.fixture
def phone(browser, service):
    with tab(browser, service, color_scheme="dark", **PHONE) as page:
        yield page


@pytest.fixture(scope="module")
def voices(examples):
    """Ann, Ann again, and Bob."""
    return [examples / f"voice-{name}.flac" for name in ("a-1", "a-2", "b")]


@pytest.fixture(scope="module")
def calls(folder, voices):
    """Ann then Bob, and Bob then Ann, with no audio in common."""
    ann, again, bob = voices
    return (
        join(folder / "monday.wav", (ann, 0, 10), (bob, 0, 6)),
        join(folder / "friday.wav", (bob, 6, 13), (again, 0, 10)),
    )


def sides(page):
    return region(page, "First recording"), region(page, "Second recording")


def answer(page):
    return region(page, "Answer")


def verdict(page):
    return answer(page).get_by_role("heading", level=2)


def fits(page):
    """Whether nothing sticks out past the side of a phone."""
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def enrolled(service):
    return {each["name"]: each["recordings"] for each in service.client.get("/v1/speakers").json()}


def test_an_example_gives_the_engines_answer_and_its_report(page, embedded, voices):
    button(page, "one person twice").click()
    expected = embedded.verify(*voices[:2])
    expect(verdict(page)).to_have_text("Sounds like the same person")
    expect(answer(page)).to_contain_text(expected.statement)
    scale = f"{ratio_text(expected.llr)}× towards the same person"
    expect(answer(page).get_by_role("img", name=scale)).to_be_visible()
    strongest = ratio_text(max(expected.contributions.values()))
    expect(answer(page).get_by_role("listitem").first).to_contain_text(f"{strongest}× same")

    name, report = downloaded(page, "Download the report")
    assert name == "voice-a-1 and voice-a-2.html"
    assert "voice-a-2.flac" in report
    assert ratio_text(expected.llr) in report

    button(page, "Remove voice-a-2.flac").click()
    expect(answer(page)).to_be_hidden()
    expect(button(page, "Compare")).to_be_disabled()


def test_comparing_and_listening_by_keyboard_alone(page):
    def tab_to(target):
        target.wait_for()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    tab_to(button(page, "two people"))
    page.keyboard.press("Enter")
    expect(verdict(page)).to_have_text("Sounds like different people")
    expect(verdict(page)).to_be_focused()

    first, _ = sides(page)
    tab_to(first.get_by_role("slider"))
    page.keyboard.press("ArrowRight")
    expect(first.get_by_role("slider")).to_have_attribute("aria-valuetext", "0:02")
    page.keyboard.press("Space")
    expect(button(first, "Pause")).to_be_visible()

    tab_to(button(first, "Choose a stretch"))
    page.keyboard.press("Enter")
    page.keyboard.type("soon\n")
    expect(first.get_by_role("alert")).to_contain_text("Write a time as")
    expect(button(page, "Compare")).to_be_disabled()
    first.get_by_label("From").fill("0:12,5")
    page.keyboard.press("Enter")
    expect(button(page, "Compare")).to_be_enabled()
    button(page, "Compare").press("Enter")
    expect(answer(page)).to_contain_text(re.compile(r"voice-a-1.flac\s*[67] s of speech"))


def test_a_dropped_file_and_a_dragged_stretch_against_the_microphone(page, folder, voices, calls):
    join(folder / "microphone.wav", voices[1])
    first, second = sides(page)
    button(second, "Record").click()
    expect(second).to_contain_text("Recording 0:")

    page.evaluate("document.body.append(Object.assign(document.createElement('input'), {id: 'f'}))")
    page.locator("#f").evaluate("input => input.type = 'file'")
    page.locator("#f").set_input_files(calls[0])
    carried = page.locator("#f").evaluate_handle(
        "input => { const data = new DataTransfer(); data.items.add(input.files[0]); return data }"
    )
    first.dispatch_event("drop", {"dataTransfer": carried})
    expect(first).to_contain_text("2 people speak")
    colours = first.locator(".waveform path[class]").evaluate_all(
        "paths => paths.map(path => getComputedStyle(path).stroke)"
    )
    assert len(set(colours)) == 2

    box = first.get_by_role("slider").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.click(box["x"] + box["width"] * 0.7, middle)
    expect(first.get_by_role("slider")).to_have_attribute("aria-valuenow", re.compile("1[2-6]"))
    page.mouse.move(box["x"] + box["width"] * 9 / 16, middle)
    page.mouse.down()
    page.mouse.move(box["x"] - 10, middle, steps=2)
    page.mouse.up()
    expect(first.get_by_label("To", exact=True)).to_have_value("0:09.0")
    expect(first).to_contain_text("One voice")

    expect(second).to_contain_text(re.compile(r"Recording 0:(09|[1-5]\d)"))
    button(second, "Stop").click()
    button(page, "Compare").click()
    expect(verdict(page)).to_have_text("Sounds like the same person")
    expect(answer(page)).to_contain_text(re.compile(r"monday.wav\s*[789] s of speech"))


def test_several_voices_on_both_sides_are_a_table_to_choose_from(phone, embedded, calls):
    first, second = sides(phone)
    choose(first, calls[0])
    choose(second, calls[1])
    button(phone, "Compare").tap()
    expect(verdict(phone)).to_have_text("Which two voices do you mean?")
    cells = answer(phone).get_by_role("cell").get_by_role("button")
    expect(cells).to_contain_text(["different", "same", "same", "different"])
    assert fits(phone)
    assert "monday.wav" in downloaded(phone, "Download the report")[1]

    cells.nth(1).tap()
    ann = [earwitness.excerpt(call, talker=name) for call, name in zip(calls, "12", strict=True)]
    expect(answer(phone)).to_contain_text(embedded.verify(*ann).statement)
    expect(second.get_by_role("radio", name="Voice 2")).to_be_checked()
    assert fits(phone)

    second.get_by_role("radio", name="Anyone").check()
    expect(answer(phone)).to_be_hidden()
    button(phone, "Compare").tap()
    expect(answer(phone)).to_contain_text(embedded.verify(ann[0], calls[1]).statement)
    expect(answer(phone).locator(".tag")).to_have_text("Voice 2")

    second.get_by_label("Number of people").select_option("1")
    expect(second).to_contain_text("One voice")
    button(phone, "Compare").tap()
    expect(answer(phone)).to_contain_text(re.compile(r"friday.wav\s*1[4-6] s of speech"))


def test_a_greeting_in_both_is_set_aside_and_voices_keep_their_numbers(page, folder, voices):
    ann, again, bob = voices
    first, second = sides(page)
    choose(first, join(folder / "one.wav", (bob, 0, 6), (ann, 0, 12)))
    choose(second, join(folder / "two.wav", (bob, 0, 6), (again, 0, 12), (bob, 6, 13)))
    button(page, "Compare").click()
    expect(answer(page)).to_contain_text(re.compile("Both recordings hold the same [567] s"))
    # Once the greeting is gone Ann speaks first, but she keeps the number on her waveform.
    expect(answer(page)).to_contain_text("The match is Voice 2 in the second recording")

    button(second, "Remove two.wav").click()
    choose(second, folder / "one.wav")
    button(page, "Compare").click()
    expect(verdict(page)).to_have_text("This is one recording, twice")


def test_bad_files_say_why_and_one_that_cannot_be_played_is_compared(page, folder, voices):
    first, second = sides(page)
    (folder / "notes.txt").write_text("Not a sound. " * 50)
    soundfile.write(folder / "silence.wav", np.zeros(48000), 16000)
    for name, words in (
        ("notes.txt", "No sound could be read"),
        ("silence.wav", "No speech was found"),
    ):
        choose(first, folder / name)
        expect(first.get_by_role("alert")).to_contain_text(words)
        button(first, "Choose another").click()

    choose(first, join(folder / "call.sph", (voices[0], 0, 10), format="NIST"))
    choose(second, voices[1])
    expect(first).to_contain_text("Your browser cannot play this kind of file")
    expect(button(first, "Play")).to_be_disabled()
    button(page, "Compare").click()
    expect(verdict(page)).to_have_text("Sounds like the same person")


def test_enrolling_from_the_microphone_with_a_gauge(phone, service, folder, voices):
    join(folder / "microphone.wav", voices[0])
    go_to(phone, "People")
    expect(phone.get_by_role("main")).to_contain_text("Nobody is enrolled yet")
    button(phone, "Enrol a person").tap()
    phone.get_by_label("Name", exact=True).fill("Ann")
    button(phone, "Record").tap()
    expect(phone.get_by_role("meter")).to_have_attribute(
        "aria-valuenow", re.compile(r"^[5-9]|^1\d")
    )
    expect(phone.get_by_role("form")).to_contain_text(re.compile(r"\d+ more seconds|is enough"))
    button(phone, "Stop").tap()
    button(phone, "Enrol").tap()
    expect(phone.get_by_role("main")).to_contain_text("Ann is enrolled")
    assert fits(phone)
    assert service.inside.store.identify(voices[1]).candidates[0].llr > math.log(10)


def test_people_are_added_found_inspected_and_removed(page, service, voices, calls):
    for name in "Zoë", "..":
        service.inside.store.enroll(name, earwitness.excerpt(voices[2], voices=1))
    go_to(page, "People")
    button(page, "Enrol a person").click()
    form = page.get_by_role("form")
    form.get_by_label("Name").fill(MARKUP)
    choose(form, calls[0])
    expect(form).to_contain_text("Choose whose voice to enrol")
    form.get_by_role("radio", name="Voice 1").check()
    expect(form.get_by_role("meter")).to_have_attribute("aria-valuenow", re.compile(r"^[89]\."))
    button(form, "Enrol").click()
    people = region(page, "Enrolled people")
    expect(people.locator("summary bdi")).to_have_text(["..", MARKUP, "Zoë"])
    assert page.get_by_role("main").locator("img").count() == 0

    people.get_by_text(MARKUP).click()
    button(people, "Add recordings").click()
    choose(form, voices[2])
    button(form, "Enrol").click()
    expect(form.get_by_role("alert")).to_contain_text("does not sound like the same person")
    assert enrolled(service)[MARKUP] == 1
    button(form, "It is them: add it anyway").click()
    people.get_by_text("2 recordings").click()
    button(people, "Remove recording 2").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(people).not_to_contain_text("2 recordings")

    page.get_by_label("Search by name").fill("ZOE")
    expect(people.locator("summary bdi")).to_have_text(["Zoë"])
    page.get_by_label("Search by name").fill("..")
    people.locator("summary").click()
    button(people, "Remove person").click()
    page.keyboard.press("Enter")  # keeps them
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert ".." in enrolled(service)
    button(people, "Remove person").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(people).to_contain_text("No name contains")
    assert enrolled(service) == {MARKUP: 1, "Zoë": 1}


def test_live_names_the_speaker_and_notices_another(phone, service, folder, voices):
    go_to(phone, "Live")
    expect(phone.get_by_role("heading", name="Enrol somebody first")).to_be_visible()
    service.inside.store.enroll("Ann", voices[0])
    join(folder / "microphone.wav", voices[1], voices[2])
    phone.reload()
    button(phone, "Start listening").tap()
    expect(verdict(phone)).to_have_text("Sounds like Ann")
    expect(answer(phone).get_by_role("list")).to_contain_text("Another voice took over")
    expect(verdict(phone)).not_to_have_text("Sounds like Ann")
    assert fits(phone)
    button(phone, "Stop").tap()

    join(folder / "microphone.wav", voices[2])
    phone.get_by_label("Listen for").select_option("Ann")
    button(phone, "Start listening").tap()
    expect(verdict(phone)).to_have_text("Does not sound like Ann")


def test_leaving_a_screen_lets_go_of_the_microphone(page, folder, voices):
    join(folder / "microphone.wav", voices[0])
    page.evaluate(
        """() => {
            const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
            navigator.mediaDevices.getUserMedia = async (asked) => (self.heard = await open(asked));
        }"""
    )
    first, _ = sides(page)
    button(first, "Record").click()
    expect(first).to_contain_text(re.compile(r"Recording 0:(?!00)"))
    go_to(page, "People")
    expect(page.get_by_role("heading", level=1)).to_have_text("People")
    assert page.evaluate("heard.active") is False
    go_to(page, "Compare")
    expect(first).to_contain_text("Recorded at")


def test_who_spoke_when_names_plays_and_downloads(phone, service, voices, calls):
    service.inside.store.enroll("Ann", voices[0])
    go_to(phone, "Who spoke when")
    choose(region(phone, "Recording"), calls[1])
    turns = region(phone, "Turns").get_by_role("listitem").get_by_role("button")
    expect(turns).to_contain_text(["Voice 1", "Ann"])
    assert fits(phone)
    turns.last.tap()
    expect(turns.last).to_have_attribute("aria-current", "true")
    expect(button(phone, "Pause")).to_be_visible()

    name, rttm = downloaded(phone, "Download RTTM")
    rows = [line.split() for line in rttm.splitlines()]
    assert name == "friday.rttm"
    assert {(row[0], row[1]) for row in rows} == {("SPEAKER", "friday")}
    assert next(float(row[3]) for row in rows if row[7] == "Ann") == pytest.approx(6.2, abs=1)

    phone.get_by_label("Number of people").select_option("1")
    expect(region(phone, "Turns")).to_contain_text("1 voice,")


def test_a_refused_microphone_a_large_file_and_a_lost_server(browser, start_service, voices):
    with tab(browser, start_service(upload_bytes=300_000), permissions=[]) as page:
        first, second = sides(page)
        button(first, "Record").click()
        expect(first.get_by_role("alert")).to_contain_text("The microphone is blocked")
        choose(first, voices[0])
        expect(first.get_by_role("alert")).to_contain_text("It takes 0.3 MB at a time")

        page.context.set_offline(True)
        choose(second, voices[2])
        expect(second.get_by_role("alert")).to_contain_text("The server did not answer")
        page.context.set_offline(False)
        held = []
        page.route("**/v1/diarize", lambda route: held.append(route), times=1)
        button(second, "Try again").click()
        expect(second.get_by_role("progressbar")).to_be_visible()
        button(second, "Cancel").click()
        button(second, "Try again").click()
        expect(second).to_contain_text("One voice")


def test_the_token_leaves_the_address_and_is_asked_for_when_wrong(page, service):
    expect(page.get_by_role("navigation")).to_be_visible()
    assert page.url == f"{service.url}/"
    page.goto(f"{service.url}/#token=stale")
    expect(page.get_by_role("alert")).to_contain_text("That token was not accepted")
    expect(page.get_by_role("navigation")).to_be_hidden()
    page.get_by_label("Access token").fill(f" {service.link} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Is it the same person?")


def test_the_page_rounds_ratios_as_the_command_line_does(page):
    llrs = [*np.random.default_rng(0).uniform(-12, 12, 200).tolist(), 0, math.log(9.96)]
    shown = page.evaluate(
        "async llrs => llrs.map((await import('./static/base/words.js')).times)", llrs
    )
    assert shown == [f"{ratio_text(abs(llr))}×" for llr in llrs]
