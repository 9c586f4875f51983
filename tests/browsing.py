"""Chromium, with a fake microphone that plays a file, and tabs that may not misbehave."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds; only a failing test waits so long
PHONE = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}


def join(path, *recordings, **options):
    """Write 16 kHz recordings one after another. Each is a path, or a path and a start and end."""
    pieces = []
    for each in recordings:
        file, start, end = each if isinstance(each, tuple) else (each, 0, 3600)
        pieces.append(soundfile.read(file, start=16000 * start, stop=16000 * end)[0])
    soundfile.write(path, np.concatenate(pieces), 16000, **options)
    return path


@contextmanager
def chromium(microphone):
    """The browser reads the WAV file `microphone` afresh whenever a page starts to listen."""
    if (program := shutil.which("chromium")) is None:
        pytest.skip("needs chromium on the PATH")
    arguments = [
        "--disable-gpu",
        "--disable-quic",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=arguments)
        yield browser
        browser.close()


@contextmanager
def tab(browser, service, **options):
    """A page that fails its test on a script error, a breach of policy or an outside request."""
    options = {"permissions": ["microphone"], "reduced_motion": "reduce"} | options
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        own = f"{service.url}/", f"blob:{service.url}/"
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(service.link)
        yield page
        assert not faults


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go_to(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()


def choose(where, *files):
    where.locator("input[type=file]").set_input_files(files)


def downloaded(page, name):
    """The file name and text that a button downloads."""
    with page.expect_download() as waiting:
        button(page, name).click()
    return waiting.value.suggested_filename, waiting.value.path().read_text(encoding="utf-8")
