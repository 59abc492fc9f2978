"""Chromium uses a file as its microphone. Screenshots go to each test's temporary directory."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from playwright.sync_api import expect, sync_playwright
from scipy.signal import correlate

from voiceloop import Voice
from voiceloop.cloning.api import CONSENT_REMINDER
from voiceloop.fitting.api import FIT_STAGES
from voiceloop.studio.fit_messages import read_messages
from voiceloop.studio.fit_progress import STAGE_ESTIMATES
from voiceloop.studio.prompts import load_prompts

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)

FIT_TIMEOUT_MS = 800_000
# Exposes the microphone's stream, and counts the seconds captured, so that no test needs a clock.
INSTRUMENTATION_SCRIPT = """
window.capturedSeconds = 0;
window.AudioWorkletNode &&= class extends AudioWorkletNode {
  constructor(context, ...options) {
    super(context, ...options);
    const countSeconds = ({ data }) => (capturedSeconds += data.length / context.sampleRate);
    this.port.addEventListener("message", countSeconds);
  }
};
window.MediaStreamAudioSourceNode = class extends MediaStreamAudioSourceNode {
  constructor(context, options) {
    super(context, options);
    [window.track] = options.mediaStream.getAudioTracks();
  }
};
"""
DROP_SCRIPT = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory, take_samples):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    microphone_path = tmp_path_factory.mktemp("microphone") / "input.wav"
    soundfile.write(microphone_path, take_samples, 48_000)
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_path}",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


class StudioTab:
    def __init__(self, context, studio, wait_until):
        self.page, self.studio, self.wait_until = context.new_page(), studio, wait_until
        self.page.goto(studio.url)
        expect(self.page.locator("#main")).to_be_focused()

    def expect_text(self, text, screenshot_name=None, **options):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible(**options)
        if screenshot_name:
            path = self.studio.directory.parent / f"{screenshot_name}.png"
            self.page.screenshot(path=path, full_page=True)

    def focus_control(self, control):
        """Reach `control` with the Tab key alone."""
        expect(control).to_be_visible()
        is_focused = "control => control === document.activeElement"
        for _ in range(100):
            if control.evaluate(is_focused):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {control}")

    def press_button(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        self.focus_control(button.or_(self.page.get_by_role("link", name=name)))
        self.page.keyboard.press("Enter")

    def type_text(self, label, text):
        self.focus_control(self.page.get_by_label(label))
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def start_take(self, button_name="Record", seconds=1.5):
        self.press_button(button_name)
        self.wait_for_audio(seconds)

    def wait_for_audio(self, seconds):
        self.expect_text("Recording:")
        end_seconds = self.page.evaluate("capturedSeconds") + seconds
        self.wait_until(lambda: self.page.evaluate("capturedSeconds") > end_seconds)


@pytest.fixture
def context(browser):
    errors, urls = [], []
    with browser.new_context(viewport={"width": 820, "height": 800}) as context:
        context.grant_permissions(["microphone"])
        context.add_init_script(INSTRUMENTATION_SCRIPT)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
        context.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        yield context
    assert errors == []
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


@pytest.fixture
def open_tab(context, wait_until):
    return lambda studio: StudioTab(context, studio, wait_until)


def compute_best_segment_error(samples, source, sample_rate):
    """Compare the best 0.1 s of `source`, since a busy machine's microphone drops blocks."""
    length, errors = sample_rate // 10, []
    for segment in np.split(source, range(length, len(source), length))[:-1]:
        if segment.std() > 0.03:
            start = correlate(samples, segment, "valid").argmax()
            errors.append(np.std(samples[start : start + length] - segment) / segment.std())
    return min(errors)


def test_takes_are_recorded_by_keyboard(open_tab, start_studio, wait_until, prompts, take_samples):
    tab = open_tab(studio := start_studio())
    page, take_path = tab.page, studio.directory / f"{prompts[0][0]}.wav"
    tab.expect_text("someone who has agreed", "first-visit")
    tab.press_button("Turn on the microphone")
    tab.expect_text("The microphone is on")
    tab.expect_text("Level: good")
    settings = page.evaluate("track.getSettings()")
    assert not any(map(settings.get, ["noiseSuppression", "echoCancellation", "autoGainControl"]))
    tab.start_take(seconds=len(take_samples) / 48_000)
    tab.expect_text("Discard", "recording")
    page.keyboard.press("Space")
    tab.expect_text("Saved: ", "saved")
    samples, sample_rate = soundfile.read(take_path)
    assert sample_rate == settings["sampleRate"]
    source = soxr.resample(take_samples, 48_000, sample_rate)
    assert compute_best_segment_error(samples, source, sample_rate) < 0.05
    with page.expect_response(lambda response: "/takes/" in response.url and response.ok):
        tab.press_button("Hear it")

    first_take = take_path.read_bytes()
    tab.start_take("Record again")
    page.keyboard.press("Space")  # stops the take, and does not restart it
    tab.expect_text("Saved: ")
    assert take_path.read_bytes() != first_take
    tab.press_button("Bring back the earlier take")
    tab.expect_text("The earlier take is back")
    tab.start_take("Record again", 0.1)
    page.keyboard.press("Escape")
    tab.expect_text("Discarded")
    for loss_script in "track.stop()", "track.dispatchEvent(new Event('mute'))":
        tab.start_take("Record again", 0.1)
        page.evaluate(loss_script)
        tab.expect_text("that take was not saved. The earlier take is kept", "microphone-lost")
    tab.start_take("Record again", 0.1)
    page.evaluate("track.enabled = false")
    tab.expect_text("No sound is coming from the microphone")
    page.keyboard.press("Escape")
    tab.start_take("Record again", 0.5)
    tab.press_button("Stop")
    tab.expect_text("no speech was heard")
    assert take_path.read_bytes() == first_take
    tab.press_button("Remove this take")
    tab.expect_text("The take is removed")
    tab.press_button("Bring back the earlier take")
    tab.expect_text("The earlier take is back")
    assert take_path.read_bytes() == first_take

    tab.press_button("Next sentence")
    expect(page.locator("#sentence")).to_have_text(prompts[1][1])
    tab.press_button("Skip this sentence")
    page.keyboard.press("Space")  # records, and does not skip again
    tab.expect_text("Recording:")
    expect(page.locator("#sentence")).to_have_text(prompts[2][1])


def test_real_fit_is_killed_retried_and_followed_in_second_tab(
    open_tab, start_studio, upload_takes, wait_until, voice
):
    tab = open_tab(studio := start_studio())
    second_tab = open_tab(studio)
    upload_takes(studio, range(6))
    second_tab.expect_text("6 takes saved")
    tab.type_text("Name of the voice", f"{voice.speakers[0]}\n")
    tab.expect_text("is taken", "name-taken")
    expect(tab.page.get_by_label("Name of the voice")).to_be_focused()
    tab.page.keyboard.type("Zoë B\n")
    second_tab.press_button("Stop making it")
    tab.expect_text("Stopped. Your recordings are safe")

    tab.press_button("Make the voice")
    wait_until(lambda: tab.page.locator("#progress:visible").evaluate("bar => bar.value") > 0.01)
    studio.find_fit_worker().kill()
    second_tab.expect_text("perhaps for lack of memory")
    tab.expect_text("press “Make the voice” again", "fit-killed")

    tab.press_button("Make the voice")
    second_tab.expect_text("Making the voice.")
    second_tab.page.reload()
    second_tab.expect_text("Making the voice.", "fitting")
    expect(tab.page.locator("#fitting")).to_be_hidden(timeout=FIT_TIMEOUT_MS)
    expect(tab.page.locator("#fit-status")).to_contain_text("The voice is ready", timeout=1000)
    expect(second_tab.page.locator("#verdict")).to_contain_text("Zoë B")
    expect(tab.page.get_by_label("Text to speak")).to_be_focused()
    tab.type_text("Text to speak", "Hi 猫 you.")
    tab.press_button("Speak")
    expect(tab.page.locator("#player")).to_have_js_property("ended", True)
    tab.expect_text("cannot say it: 猫", "ready")
    tab.type_text("Text to speak", "猫猫猫")
    tab.press_button("Speak")
    tab.expect_text("Nothing to speak")
    expect(tab.page.locator("#player")).to_be_hidden()

    with tab.page.expect_download() as download:
        tab.press_button("Save the voice file")
    assert download.value.suggested_filename == "Zoë-B.vloop"
    assert Voice.load(Path(download.value.path())).speakers == [*voice.speakers, "Zoë B"]
    expect(tab.page.locator("#verdict")).to_contain_text("Language: English (America)")
    with tab.page.expect_download() as download:
        tab.press_button("Save a small voice file")
    assert download.value.suggested_filename == "Zoë-B-small.vloop"
    assert Voice.load(Path(download.value.path())).speakers == ["Zoë B"]
    with tab.page.expect_download() as download:
        tab.press_button("Save it for Piper")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert {"Zoë-B.onnx", "Zoë-B.onnx.json"} < set(archive.namelist())
    with tab.page.context.expect_page() as report:
        tab.press_button("Compare with your recordings")
    expect(report.value.locator("audio").first).to_be_visible()
    *messages, _ = read_messages(studio.directory / ".studio/voices/003/messages.jsonl")
    events = [message.event for message in messages]
    assert tuple(dict.fromkeys(event.stage for event in events)) == FIT_STAGES
    training_stages = {stage for stage in FIT_STAGES if STAGE_ESTIMATES[stage].is_training}
    assert {event.stage for event in events if event.unit == "step"} == training_stages
    assert [path for path in studio.directory.rglob("*") if path.stat().st_mode & 0o077] == []


def test_quick_copy_is_heard_and_language_changes_prompts(open_tab, start_studio, upload_takes):
    tab = open_tab(studio := start_studio())
    page, language_menu = tab.page, tab.page.get_by_label("Language")
    expect(page.locator("#clone")).to_be_hidden()
    upload_takes(studio, range(4))
    tab.press_button("Hear the quick copy")
    expect(page.locator("#clone-player")).to_have_js_property("ended", True)
    tab.expect_text(CONSENT_REMINDER, "quick-copy")

    language_menu.select_option("de")
    expect(page.locator("#sentence")).to_have_text(next(iter(load_prompts("de").values())))
    expect(page.locator("#clone")).to_be_hidden()
    tab.expect_text("0 s recorded", "german")
    language_menu.select_option("fi")
    expect(page.locator("#recorder")).to_be_hidden()
    tab.expect_text("Choose files", "no-prompts")
    page.reload()
    expect(language_menu).to_have_value("fi")
    language_menu.select_option("en-gb")
    tab.expect_text("4 takes saved")
    tab.expect_text("Sentence 5")


def test_closed_and_stale_tabs_lose_and_misplace_nothing(open_tab, start_studio, prompts, tmp_path):
    tab = open_tab(studio := start_studio())
    take_paths = [studio.directory / f"{name}.wav" for name, _ in prompts[:2]]
    tab.press_button("Turn on the microphone")
    tab.start_take()
    tab.page.keyboard.press("Enter")
    tab.page.close()  # without waiting for the response

    tab = open_tab(studio)
    tab.expect_text("1 take saved")
    tab.page.reload()
    expect(tab.page.locator("#sentence")).to_have_text(prompts[1][1])
    tab.press_button("Turn on the microphone")
    tab.start_take()
    studio.kill_process()
    tab.press_button("Stop")
    tab.expect_text("This browser keeps 1 take", "studio-stopped")

    other_studio = start_studio(studio.port, tmp_path / "another person")
    tab.expect_text("belongs to a studio that was stopped")
    for name in "first.txt", "second.txt":
        tab.page.evaluate(DROP_SCRIPT, [[name, "Hello."]])
        tab.expect_text(f"“{name}” was not added", "stale-tab")
    tab.page.close()
    open_tab(other_studio).page.close()
    other_studio.kill_process()
    assert [path.name for path in other_studio.directory.rglob("*")] == [".studio"]
    assert [path.exists() for path in take_paths] == [True, False]

    open_tab(start_studio(studio.port)).expect_text("2 takes saved")
    assert all(soundfile.info(path).duration > 1.4 for path in take_paths)


def test_refused_microphone_uploads_and_failed_fit(
    context, open_tab, start_studio, prompts, take_samples
):
    context.clear_permissions()
    context.grant_permissions([])
    studio = start_studio()
    for name, _ in prompts[:4]:  # the same clipped audio, so three transcripts are wrong
        studio.send_request("PUT", f"takes/{name}", (12 * take_samples).tobytes(), rate=48_000)
    tab = open_tab(studio)
    tab.press_button("Turn on the microphone")
    tab.expect_text("The microphone was refused")

    soundfile.write(memo_path := studio.directory.parent / "<b>memo.flac", 0 * take_samples, 48_000)
    with tab.page.expect_file_chooser() as chooser:
        tab.press_button("Choose files")
    chooser.value.set_files(memo_path)
    tab.expect_text("Added 1 file.")
    tab.expect_text("Not used: silent")
    tab.page.evaluate(DROP_SCRIPT, [["-b-memo.txt", "Hello."], ["<i>photo.jpg", "no sound"]])
    tab.expect_text("“<i>photo.jpg” was not added")
    assert (studio.directory / "-b-memo.flac").read_bytes() == memo_path.read_bytes()
    assert (studio.directory / "-b-memo.txt").read_text() == "Hello."

    tab.press_button("Make the voice")
    tab.expect_text("The voice could not be made", timeout=FIT_TIMEOUT_MS)
    message = tab.page.locator("#fit-status").inner_text()
    assert "“-b-memo.flac”: silent" in message
    assert f"The take of “{prompts[3][1]}”" in message
    assert "In step 1" in message and "max_rejected" not in message
    expect(tab.page.get_by_role("button", name="Make the voice")).to_be_focused()
    tab.press_button("Previous sentence")
    tab.focus_control(tab.page.locator("#takes summary"))
    tab.page.keyboard.press("Enter")
    tab.expect_text("Clipping: the sound was too loud", "failed-fit")
    tab.page.emulate_media(color_scheme="dark")
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.expect_text("Your recordings are safe", "narrow-and-dark")
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 380
