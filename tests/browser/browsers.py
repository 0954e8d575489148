"""The one headless browser that all the tests share."""

import argparse
import atexit
import functools
import os
import shutil
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeDriver
from selenium.webdriver.firefox.service import Service as GeckoDriver

# The options of ./run.
settings = argparse.Namespace(tls=False, geckodriver=None)

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
         "--disable-dev-shm-usage", "--window-size=1280,900",
         # These spare each test the start of a new renderer.
         "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
         "--process-per-site"]
# Firefox then calls no server of its own accord, and resolves no name to another machine.
PREFERENCES = {
    "network.dns.forceResolve": "127.0.0.1", "network.trr.mode": 5, "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1", "browser.region.network.url": "",
    **dict.fromkeys([
        "app.normandy.enabled", "app.update.auto", "browser.newtabpage.enabled",
        "browser.safebrowsing.downloads.enabled", "browser.safebrowsing.malware.enabled",
        "browser.safebrowsing.phishing.enabled", "browser.search.update",
        "browser.topsites.contile.enabled", "datareporting.healthreport.uploadEnabled",
        "datareporting.policy.dataSubmissionEnabled", "dom.push.connection.enabled",
        "extensions.getAddons.cache.enabled", "extensions.systemAddon.update.enabled",
        "extensions.update.enabled", "media.gmp-manager.updateEnabled",
        "network.captive-portal-service.enabled", "network.connectivity-service.enabled",
        "toolkit.telemetry.enabled"], False)}


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"the browser tests need {name} on PATH")
    return path


def can_confine_itself() -> bool:
    """Chromium's sandbox refuses root, and needs user namespaces."""
    trial = ["unshare", "--map-root-user", "--pid", "--fork", "true"]
    return os.geteuid() != 0 and subprocess.run(trial, stderr=subprocess.DEVNULL).returncode == 0


def chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS if can_confine_itself() else [*FLAGS, "--no-sandbox"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.accept_insecure_certs = settings.tls
    return webdriver.Chrome(service=ChromeDriver(program("chromedriver")), options=options)


def firefox() -> webdriver.Firefox:
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox")
    for flag in ("--headless", "--width=1280", "--height=900"):
        options.add_argument(flag)
    for name, value in PREFERENCES.items():
        options.set_preference(name, value)
    options.accept_insecure_certs = settings.tls
    # Without this variable, a released Firefox ignores services.settings.server.
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    service = GeckoDriver(settings.geckodriver, log_path=os.devnull, env=environment)
    return webdriver.Firefox(service=service, options=options)


@functools.cache
def shared() -> webdriver.Remote:
    driver = firefox() if settings.geckodriver else chromium()
    atexit.register(driver.quit)
    return driver
