"""conda-forge's Firefox, driven through geckodriver."""

from pathlib import Path

from selenium import webdriver

from tests.support import needs

_INSTALLED = Path(__file__).parents[2] / ".venv/firefox/bin"
_INSTALL = "Firefox (micromamba create -p .venv/firefox -c conda-forge firefox geckodriver)"
_NO_BACKGROUND_NETWORKING = {
    "network.dns.disabled": True,  # whatever the settings below miss finds no host
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


def start():
    """Return a driver of a headless Firefox. Both programs are named, so Selenium downloads neither."""
    options = webdriver.FirefoxOptions()
    options.binary_location = needs.program("firefox", _INSTALL, [_INSTALLED / "FirefoxApp"])
    options.add_argument("-headless")
    for name, value in _NO_BACKGROUND_NETWORKING.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(needs.program("geckodriver", _INSTALL, [_INSTALLED]))
    return webdriver.Firefox(options, service)
