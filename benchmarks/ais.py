"""The time and memory that `--ais` adds to a scene, for a simulated day of reports.

python benchmarks/ais.py [american | danish | nmea] [GIGABYTES]    # writes that much to a temporary folder
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DAY_S, NOON, VESSELS = 1654992000, "2022-06-12T12:00:00", 15_000
LAYOUTS = {  # the header, how a time is written, and a row
    "american": (
        "MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status,Length,Width\n",
        "%Y-%m-%dT%H:%M:%S",
        "{0},@,{1:.5f},{2:.5f},0.0,90.0,511.0,VESSEL {0},IMO9000001,WDQ3225,70,0,180,28\n",
    ),
    "danish": (
        "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Status,ROT,SOG,COG,Heading,IMO,Callsign,Name\n",
        "%d/%m/%Y %H:%M:%S",
        "@,Class A,{0},{1:.6f},{2:.6f},Under way using engine,0.0,0.0,90.0,90,Unknown,OXAB2,VESSEL {0}\n",
    ),
    "nmea": ("", "$PGHP,1,%Y,%m,%d,%H,%M,%S,0,219,,2190047,1,00*00", None),
}


def write_day(path, layout, size):
    header, clock, row = LAYOUTS[layout]
    fleet = [(219_000_000 + n, 24 + n % 125 / 20, -30 + n // 125 / 20) for n in range(VESSELS)]
    if row:
        rows = [row.format(*vessel) for vessel in fleet]
    else:
        import pyais

        messages = ({"type": 1, "mmsi": mmsi, "lat": lat, "lon": lon} for mmsi, lat, lon in fleet)
        rows = [f"@\n{pyais.encode_dict(message, sentence_type='VDM')[0]}\n" for message in messages]
    each_second = round(size / 86_400 / (len(rows[0]) + len(time.strftime(clock))))
    with path.open("w") as file:
        file.write(header)
        for second in range(86_400):
            first = second * each_second % VESSELS
            now = time.strftime(clock, time.gmtime(DAY_S + second))
            file.write(
                "".join(rows[first : first + each_second]).replace("@,", f"{now},").replace("@\n", f"{now}\n")
            )


def cost(*words):
    command = [sys.executable, "-m", "edgerad", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(layout="american", gigabytes=1):
    with tempfile.TemporaryDirectory() as name:
        write_day(ais := Path(name, "ais.txt"), layout, float(gigabytes) * 1e9)
        cost("sim", "scene", "-o", scenes := Path(name, "scenes"), "--count", 1)
        words = "infer", "cfar", scenes, "--time", NOON
        (seconds, megabytes), (plain_s, plain_mb) = cost(*words, "--ais", ais), cost(*words)
        size = ais.stat().st_size / 1e9
    print(f"{layout}, {size:.2f} GB: {seconds - plain_s:.1f} s and {megabytes - plain_mb:.0f} MB more")


if __name__ == "__main__":
    main(*sys.argv[1:])
