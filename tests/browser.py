"""Debian's Chromium, headless, and unable to reach any host but loopback."""

import os
from contextlib import contextmanager

from selenium import webdriver

from programs import program

DESKTOP, PHONE = (1280, 760), (375, 812)


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking"]
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["--no-sandbox"] * (os.getuid() == 0):  # its sandbox refuses to start as root
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        resize(browser, DESKTOP)
        yield browser


def resize(browser, size, scale=1):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": scale, "mobile": size == PHONE}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
