import shutil
import wave

import pytest
from playwright.sync_api import expect, sync_playwright

from voiceloop.synthesis.speaker_listing import sort_speakers

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_text_is_spoken_and_saved_by_keyboard(browser, server, voice, matches_speech):
    page, requested_urls, errors = browser.new_page(), [], []
    page.on("request", lambda request: requested_urls.append(request.url.removeprefix("blob:")))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    expect(page.get_by_label("Speaker").get_by_role("option")).to_have_count(len(voice.speakers))
    for key in ["ControlOrMeta+a", *"Hello.", "Tab", "End", "Tab", "Tab", "End", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("seconds of speech")
    expect(page.locator("audio")).to_have_js_property("ended", True)
    with page.expect_download() as download:
        page.get_by_role("link", name="Save WAV").press("Enter")
    last_speaker = sort_speakers(voice.speakers, voice.default_speaker)[-1]
    with wave.open(str(download.value.path())) as file:
        speech = voice.speak("Hello.", last_speaker, 4)
        assert file.getnframes() == len(speech.samples)
        assert matches_speech(file.readframes(file.getnframes()), speech)
    assert errors == []
    assert [url for url in requested_urls if not url.startswith((server.url, "data:"))] == []


@pytest.mark.parametrize(
    "viewport", [{"width": 1280, "height": 500}, {"width": 380, "height": 560}]
)
def test_omissions_and_errors_are_visible(browser, server, tmp_path, viewport):
    page = browser.new_page(viewport=viewport)
    page.goto(server.url)
    expect(page.get_by_role("option").first).to_be_attached()
    for index, (text, expected_text, has_audio) in enumerate(
        [
            ("Hi 猫 there.", "cannot say it: 猫", True),
            ("猫猫猫", "Nothing to speak", False),
            ("...", "no words", True),
        ]
    ):
        page.get_by_label("Text").fill(text)
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_contain_text(expected_text)
        expect(page.get_by_role("status")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("link", name="Save WAV")).to_be_visible(visible=has_audio)
        page.screenshot(path=tmp_path / f"{index}.png")


def test_language_is_chosen_and_reported(browser, start_server, tmp_path):
    with start_server() as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_label("Language").select_option(label="Dutch")
        page.get_by_label("Text").fill("Goedemorgen.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_contain_text("Read in Dutch")
        page.screenshot(path=tmp_path / "language.png")


def test_page_asks_for_api_key(browser, server_with_key):
    page = browser.new_page()
    page.goto(server_with_key.url)
    expect(page.get_by_label("needs its key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("status")).to_contain_text("not the server's key")
    page.keyboard.type(f"{server_with_key.api_key}\n")
    expect(page.get_by_label("Text")).to_be_focused()
    page.get_by_label("Text").fill("Hi.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("seconds of speech")
