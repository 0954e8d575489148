"""The one headless Chromium that all the tests share."""

import atexit
import functools
import os
import shutil
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
         "--disable-dev-shm-usage", "--window-size=1280,900",
         # These spare each test the start of a new renderer.
         "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
         "--process-per-site"]


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"the browser tests need {name} on PATH")
    return path


def can_confine_itself() -> bool:
    """Chromium's sandbox refuses root, and needs user namespaces."""
    trial = ["unshare", "--map-root-user", "--pid", "--fork", "true"]
    return os.geteuid() != 0 and subprocess.run(trial, stderr=subprocess.DEVNULL).returncode == 0


@functools.cache
def shared() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS if can_confine_itself() else [*FLAGS, "--no-sandbox"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
    atexit.register(driver.quit)
    return driver
