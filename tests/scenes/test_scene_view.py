"""A scene in the live view, in a real browser."""

import io
import shutil
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.common.keys import Keys

import edgerad
from browser import PHONE, chromium, resize
from edgerad.images.view.scene import CloseUp
from streams import running, until

TIME = "2022-06-12T17:33:29"


@pytest.fixture(scope="module")
def shown(coast, tmp_path_factory):
    """The page of a scene whose ships are on AIS but for the second surest, and those ships in its order."""
    folder, ais = tmp_path_factory.mktemp("incoming"), tmp_path_factory.mktemp("ais") / "ais.csv"
    shutil.copy(coast / "images" / "0000.tif", folder / "scene.tif")
    ships = sorted(edgerad.infer("ships", folder), key=lambda record: -record["score"])
    rows = [
        f"{219000001 + number},{TIME},{ship['latitude_deg']},{ship['longitude_deg']},0,0,<b>Ship {number}\n"
        for number, ship in enumerate(ships, 1)
        if number != 2
    ]
    ais.write_text("MMSI,BaseDateTime,LAT,LON,SOG,COG,VesselName\n" + "".join(rows))
    source = f"folder://{folder}?time={TIME}&ais={ais}"
    with running("ships", source=source, view="127.0.0.1:0") as runtime, chromium() as browser:
        browser.get(runtime.view_url)
        until(lambda: browser.find_elements("css selector", "#close-up img"))
        yield browser, ships


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def picked(browser):
    """The number of the marked box, which the marked row and the close-up must share."""
    (box,) = browser.find_elements("css selector", "#scene-picture .chosen")
    number = box.get_attribute("data-number")
    assert texts(browser, "#targets .chosen button") == [number]
    assert texts(browser, "#close-up-name")[0].startswith(f"No. {number}:")
    return int(number)


def test_the_page_says_when_and_by_what_it_was_judged_and_which_ship_is_dark(shown):
    browser, ships = shown
    (about,) = texts(browser, "#scene-name")
    assert "2022-06-12 17:33:29 UTC" in about and f"judged by {ships[0]['model']}" in about
    assert texts(browser, "#targets td:nth-child(2)")[:2] == ["ship, <b>Ship 1", "ship, dark"]
    assert texts(browser, "#target-count") == [f"{len(ships)}, 1 dark"]
    assert texts(browser, "#scene-keys .key") == ["named", "dark: not on AIS"]


def test_a_ship_is_picked_by_mouse_keyboard_and_touch_and_shown_whole(shown):
    browser, ships = shown
    browser.find_elements("css selector", "#scene-picture .box")[2].click()
    assert picked(browser) == 3
    browser.find_elements("css selector", "#targets button")[3].send_keys(Keys.ENTER)
    assert picked(browser) == 4

    resize(browser, PHONE)
    box = browser.find_element("css selector", "#scene-picture .box")
    place = browser.execute_script(
        "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect()", box
    )
    beside = [{"x": place["right"] + 5, "y": place["top"]}]
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": beside})
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    until(lambda: texts(browser, "#targets .chosen button") == ["1"])
    assert picked(browser) == 1
    table = browser.find_element("css selector", "#scene .scroll")
    assert table.get_property("scrollWidth") <= table.get_property("clientWidth") < PHONE[0]

    with urlopen(browser.find_element("css selector", "#close-up img").get_attribute("src")) as reply:
        pixels = np.array(Image.open(io.BytesIO(reply.read())))
    width, height = ships[0]["right"] - ships[0]["left"], ships[0]["bottom"] - ships[0]["top"]
    assert np.ptp(np.argwhere(pixels > 160), axis=0) == pytest.approx((height, width), abs=8)


@pytest.mark.parametrize("corner", [(0, 0), (60, 90), (190, 285)])
def test_a_close_up_is_the_scenes_own_pixels_however_the_windows_cut_it(corner):
    pixels, (top, left) = np.random.default_rng(0).integers(1, 256, (200, 300), np.uint8), corner
    box = {"left": left, "top": top, "right": left + 10, "bottom": top + 10}
    close_up = CloseUp(edgerad.Scene.from_pixels(pixels), box)
    for row, column in np.ndindex(4, 6):
        close_up.add(pixels[50 * row :, 50 * column :][:50, :50], 50 * row, 50 * column)
    expected = pixels[close_up.top :, close_up.left :][:64, :64]
    assert np.array_equal(Image.open(io.BytesIO(close_up.png())), expected)
    assert close_up.top <= top <= close_up.top + 54 and close_up.left <= left <= close_up.left + 54


def test_a_ship_that_ais_does_not_cover_is_not_shown_as_named(coast, tmp_path):
    (folder := tmp_path / "incoming").mkdir()
    shutil.copy(coast / "images" / "0000.tif", folder)
    (ais := tmp_path / "ais.csv").write_text(f"MMSI,BaseDateTime,LAT,LON\n219000001,{TIME},1,1\n")
    source = f"folder://{folder}?time={TIME}&ais={ais}"
    with running("cfar", source=source, view="127.0.0.1:0") as runtime, chromium() as browser:
        browser.get(runtime.view_url)
        until(lambda: browser.find_elements("css selector", "#close-up img"))
        assert texts(browser, "#scene-keys .key") == ["AIS does not cover it"]
        assert {*texts(browser, "#targets td:nth-child(2)")} == {"ship, no AIS cover"}
