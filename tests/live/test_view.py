import base64
import http.client
import json
import re
import socket
from contextlib import ExitStack, closing
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

import edgerad
import toys
from browser import DESKTOP, PHONE, chromium, resize
from edgerad.live import chip_packets
from edgerad_sim.sar import sar_chips
from edgerad_sim.sea import CONDITIONS, Target, sea_capture
from streams import feed, packets_of, running, until

ANY_PORT = "127.0.0.1:0"
COLOURS = """
const canvas = document.getElementById(arguments[0]), [red, green, blue] = arguments[1], found = [];
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
for (let n = 0; n < data.length; n += 4)
    if (data[n] == red && data[n + 1] == green && data[n + 2] == blue) found.push(n / 4 % canvas.width);
return found.sort((a, b) => a - b)[found.length >> 1] / canvas.width;
"""


def get(runtime, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(runtime.view_url).netloc, timeout=20)) as link:
        link.request(method, path, headers=headers)
        reply = link.getresponse()
        return reply.status, reply.read()


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def text(browser, element):
    return browser.find_element("id", element).text


def test_the_page_shows_the_sea_and_says_when_it_stops(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=0.5) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, packets_of(toys.capture(3000, cells=16, target=12)))
        until(lambda: "2,180 m" in text(browser, "tracks"))
        assert text(browser, "model") == runtime.status()["model"]
        for colour in ([255, 179, 71], [255, 111, 174]):  # detections and the track, three quarters across
            assert 0.7 < browser.execute_script(COLOURS, "picture", colour) < 0.85
        ActionChains(browser).click(browser.find_element("id", "picture")).perform()
        assert browser.find_element("id", "range").get_property("value") == "2105"
        until(lambda: text(browser, "state") == "stream stopped")
        assert "radar is silent" in text(browser, "fault")
        resize(browser, PHONE)
        until(lambda: browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0], 5)
        assert 300 < browser.find_element("id", "picture").size["width"] < PHONE[0]
        resize(browser, DESKTOP)
        fetched = browser.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
        assert all(url.startswith(runtime.view_url) for url in fetched)
        assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    until(lambda: text(browser, "state") == "no connection")


def test_the_page_shows_zones_and_alarms_with_their_pictures(browser, toy_model):
    zone = {"name": "zone", "label": "<i>gate</i>", "range_m": [2150, 2210]}
    loaded = "return document.querySelector('#alarms img')?.naturalWidth"
    with running(toy_model, view=ANY_PORT, rules=[zone], silence_s=60) as runtime:
        browser.get(runtime.view_url)
        until(lambda: text(browser, "no-alarms") == "No alarm yet.")
        feed(runtime, packets_of(toys.capture(1536, cells=16, target=12)))
        assert until(lambda: browser.execute_script(loaded)) == 760
        assert re.fullmatch(r"raised .*\n<i>gate</i>: track 1 is at 2,180 m", text(browser, "alarms"))
        assert 0.6 < browser.execute_script(COLOURS, "picture", [255, 123, 114]) < 0.95
        resize(browser, PHONE)
        until(lambda: browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0], 5)
        resize(browser, DESKTOP)
        feed(runtime, packets_of(toys.capture(256, cells=8)))
        until(lambda: text(browser, "alarms").startswith("cleared"))
        assert get(runtime, "/pulses/data/other.png")[0] == 404
    with running(toy_model, view=ANY_PORT, rules=[zone]) as runtime:
        browser.get(runtime.view_url)
        until(lambda: browser.execute_script(loaded) and text(browser, "alarms").startswith("earlier"))


def two_boats(pulses=3000):
    iq = np.concatenate([toys.noise(pulses, 8, target=2), toys.noise(pulses, 8, target=4, seed=1)], 1)
    return packets_of(edgerad.Capture.from_array(iq, toys.RADAR))


def test_a_track_is_picked_by_keyboard_and_a_range_in_metres(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, two_boats())
        until(lambda: text(browser, "track-count") == "2 open, 0 ended")
        for row in browser.find_elements("css selector", "#tracks tr"):
            number, range_m = (cell.text for cell in row.find_elements("css selector", "td")[:2])
            row.find_element("css selector", "button").send_keys(Keys.ENTER)
            expected = f"Track {number}, {'2,030' if range_m < '2,100' else '2,180'} m"
            until(lambda expected=expected: text(browser, "spectrum-of") == expected)
        box = browser.find_element("id", "range")
        for typed, shown in (("2064", 2060), ("99999", 2225)):
            box.send_keys(Keys.CONTROL, "a", Keys.NULL, typed, Keys.ENTER)
            until(lambda shown=shown: text(browser, "spectrum-of") == f"{shown:,} m")
            assert box.get_property("value") == str(shown)


def test_tracks_outlast_their_stream_but_not_their_runtime(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, two_boats())
        until(lambda: text(browser, "track-count") == "2 open, 0 ended")
        feed(runtime, packets_of(toys.capture(400, cells=8)))
        until(lambda: text(browser, "track-count") == "0 open, 2 ended")
        feed(runtime, two_boats())
        until(lambda: text(browser, "track-count") == "2 open, 2 ended")
        resize(browser, PHONE)
    until(lambda: text(browser, "state") == "no connection")
    browser.execute_script("scrollTo(0, 9999)")
    assert (
        0
        <= browser.execute_script("return document.getElementById('fault').getBoundingClientRect().top")
        < 20
    )
    resize(browser, DESKTOP)
    assert text(browser, "track-count") == ""
    with running(toy_model, view=urlsplit(runtime.view_url).netloc):
        until(lambda: text(browser, "no-tracks") == "No track in the last minute.")
        assert text(browser, "tracks") == ""


def test_the_page_is_not_live_while_nothing_is_scored(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        packets = packets_of(toys.capture(1024))
        feed(runtime, [packet for number, packet in enumerate(packets, 1) if number % 7])
        until(lambda: text(browser, "losses") == "14%")
        assert (text(browser, "state"), "being lost" in text(browser, "fault")) == ("nothing scored", True)


def test_the_spectrum_keeps_up_with_a_fast_boat_and_says_that_its_rate_wraps(browser):
    boat = Target(4, 15, range_rate_m_s=12, start_s=1)
    capture = sea_capture(replace(CONDITIONS["moderate"], cells=24, targets=(boat,)), 10, seed=1)
    with running("sea", view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, packets_of(capture))
        end_m = capture.radar.range_m(np.array(4)) + 12 * 9
        until(lambda: abs(float(browser.find_element("id", "range").get_property("value") or 0) - end_m) < 15)
        until(lambda: re.search(r"1[12]\.\d m/s wraps to \u2212[34]\.\d m/s", text(browser, "spectrum-of")))


def test_the_page_shows_chips_and_their_labels_as_text(browser):
    looks = sar_chips(1, seed=5)[:3]
    with running("sar-demo", view=ANY_PORT) as runtime:
        model = runtime._hot_swap.model
        runtime._hot_swap.pipeline.decision.classes = [f"<i>{name}</i>" for name in model.classes]
        for number, look in enumerate(looks):
            feed(runtime, chip_packets(look.chip, 1.7e9 + number))
        browser.get(runtime.view_url)
        until(lambda: len(browser.find_elements("css selector", "figure")) == 3)
        shown = [label.text for label in browser.find_elements("css selector", "figure b")]
        assert shown == [f"<i>{look.label}</i>" for look in reversed(looks)]
        assert browser.find_element("css selector", "figure img").get_property("naturalWidth") == 128


def test_the_spectrum_is_of_the_chosen_cell_and_wide_streams_are_pooled(toy_model):
    capture = edgerad.Capture.from_array(toys.noise(512, cells=1000, target=701), toys.RADAR)
    with running(toy_model, view=ANY_PORT) as runtime:
        feed(runtime, packets_of(capture))
        news = until(
            lambda: len((n := json.loads(get(runtime, "/news?cell=701")[1])).get("rows", ())) == 4 and n
        )
        later = json.loads(get(runtime, f"/news?stream={news['stream']}&row=3")[1])
    assert np.argmax(news["spectrum"]["db"]) - 64 == round(0.3 / (2 * np.pi) * 128)
    (row,) = later["rows"]
    power = np.frombuffer(base64.b64decode(row["power"]), "<i2") / 10
    assert (row["from_s"], len(power), power.argmax()) == (0.384, 500, 350)
    assert power.max() == pytest.approx(10 * np.log10(60**2 + 2 * 10**2), abs=1)


def test_it_is_read_only_and_answers_only_to_its_own_name(toy_model):
    with running(toy_model, view=":0") as runtime:
        host = urlsplit(runtime.view_url).netloc
        assert host.startswith("127.0.0.1:")
        for path in ("/", "/news"):
            assert get(runtime, path)[0] == get(runtime, path, Origin=f"http://{host}")[0] == 200
            assert get(runtime, path, Host="localhost:9")[0] == 200
            assert get(runtime, path, Host="pier.example")[0] == 403
            assert get(runtime, path, Origin="http://pier.example")[0] == 403
            assert get(runtime, path, "POST")[0] == 405
        assert get(runtime, "/../server.py")[0] == get(runtime, "/images/data/1.png")[0] == 404
        assert get(runtime, "/news?cell=x")[0] == 400


def test_stalled_browsers_cost_no_window_and_shut_nobody_out(toy_model):
    with running(toy_model, view=ANY_PORT) as runtime, ExitStack() as stalled:
        url = urlsplit(runtime.view_url)
        for number in range(70):
            link = stalled.enter_context(socket.create_connection((url.hostname, url.port)))
            link.sendall(b"GET /news HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (number % 2))
        feed(runtime, packets_of(toys.capture(1024)))
        until(lambda: len(runtime.collected.of("window")) == 8 * 6)
        assert get(runtime, "/news")[0] == 200


def test_the_range_box_is_left_alone_while_it_has_the_focus(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, two_boats())
        until(lambda: text(browser, "track-count") == "2 open, 0 ended")
        box = browser.find_element("id", "range")
        box.send_keys(Keys.CONTROL, "a")
        browser.execute_script("arguments[0].value = ''; dispatchEvent(new Event('resize'))", box)  # redraws
        box.send_keys("2105")
        assert box.get_property("value") == "2105"


def test_an_ended_track_cannot_be_picked_and_tiles_fade_with_the_connection(browser, toy_model):
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        for _ in range(2):
            feed(runtime, packets_of(toys.capture(400, cells=8)))
            until(lambda: not text(browser, "track-count").startswith("2 open"))
            feed(runtime, two_boats())
            until(lambda: text(browser, "track-count").startswith("2 open"))
        until(lambda: text(browser, "track-count") == "2 open, 2 ended")
        ActionChains(browser).click(browser.find_element("id", "picture")).perform()
        browser.find_element("css selector", "#tracks tr.ended").click()
        assert not browser.find_element("id", "follow").is_selected()
        assert browser.find_elements("css selector", "#tracks tr.chosen") == []
        assert browser.find_element("id", "health").value_of_css_property("opacity") == "1"
    until(lambda: text(browser, "state") == "no connection")
    assert browser.find_element("id", "health").value_of_css_property("opacity") == "0.5"


def test_a_model_of_another_task_brings_its_own_panel_and_header(browser, toy_model):
    (look, *_) = sar_chips(1, seed=5)
    with running(toy_model, view=ANY_PORT, silence_s=60) as runtime:
        browser.get(runtime.view_url)
        feed(runtime, two_boats(400))
        until(lambda: "16 cells" in text(browser, "source"))
        feed(runtime, chip_packets(look.chip, 1.7e9))
        until(lambda: runtime.status()["refused_frames"])
        runtime.swap("sar-demo")
        feed(runtime, chip_packets(look.chip, 1.8e9))
        caption = until(lambda: browser.find_elements("css selector", "figcaption > *"))
        assert (text(browser, "source"), text(browser, "sea")) == (runtime.source, "")
        resize(browser, PHONE)
        assert all(part.get_property("scrollWidth") <= part.get_property("clientWidth") for part in caption)
        resize(browser, DESKTOP)
