"""Take the README's picture of the live view from the running demo.

python docs/images/live_view.py
"""

import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from browser import DESKTOP, chromium, resize

WATCHED_S = 29

if __name__ == "__main__":
    demo = [sys.executable, "-m", "edgerad", "demo", "--view"]
    with (
        chromium() as browser,
        subprocess.Popen(demo, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process,
    ):
        try:
            resize(browser, DESKTOP, scale=2)
            browser.get(next(line.split()[-1] for line in process.stderr if "http://" in line))
            time.sleep(WATCHED_S)
            browser.save_screenshot(Path(__file__).with_name("live-view.png"))
        finally:
            process.terminate()
