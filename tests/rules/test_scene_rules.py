"""Land, known things, AIS and the footprint, on a simulated scene."""

import csv
import gzip
import io
import json
import math
import os
import time
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pyais
import pytest
import shapefile
from hypothesis import given
from hypothesis import strategies as st
from rasterio.crs import CRS
from rasterio.warp import transform

import edgerad
from edgerad import InputError, ReadOptions
from edgerad.images.data.earth import east_north_up, vectors_of
from edgerad_rules.ais_files import AisFiles
from edgerad_rules.earth import distances_m, moved, offsets_m
from edgerad_rules.nmea import NmeaDecoder
from edgerad_rules.vessels import KNOT_M_S, Report, reckoned
from edgerad_sim.scene_files import EAST_M, EPSG, NORTH_M, write_scene
from edgerad_sim.scenes import ship_scene

TIME, UTC_S = "2022-06-12T17:33:29", 1655055209


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    write_scene(ship_scene(0, 384, 5, coast=False), path := tmp_path_factory.mktemp("sea") / "sea.tif")
    return path


@pytest.fixture(scope="module")
def ships(path):
    places = np.array([(r["longitude_deg"], r["latitude_deg"]) for r in edgerad.infer("cfar", path)])
    assert len(places) == 5
    return places


def voyage(mmsi, place, velocity=(0, 0), offsets_s=(-250, -70, 110)):
    """The reports of a vessel that is at `place` at the scene's time."""
    motion = math.hypot(*velocity) / KNOT_M_S, math.degrees(math.atan2(*velocity)) % 360
    return [
        Report(mmsi, UTC_S + s, *moved(place, np.multiply(velocity, s)).tolist(), *motion, f"SHIP, {mmsi}")
        for s in offsets_s
    ]


def clock(form, report):
    return time.strftime(form, time.gmtime(report.utc_s))


def american(reports):
    lines = ["MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName"]
    return lines + [f'{r[0]},{clock("%FT%T", r)},{r[3]},{r[2]},{r[4]},{r[5]},511,"{r[6]}"' for r in reports]


def american_2025(reports):
    lines = ["mmsi,base_date_time,longitude,latitude,sog,cog,heading,vessel_name"]
    return lines + [f'{r[0]},{clock("%F %T", r)},{r[2]},{r[3]},{r[4]},{r[5]},,"{r[6]}"' for r in reports]


def danish(reports, form="{};{};{};{};{};Moored;;{};{};;Unknown;;{};Cargo"):
    rows = [(clock("%d/%m/%Y %T", r), "Class A", r[0], r[3], r[2], *r[4:]) for r in reports]
    rows.append((rows[0][0], "AtoN", 992191234, *rows[0][3:]))
    header = "# Timestamp;Type of mobile;MMSI;Latitude;Longitude;Navigational status;ROT;SOG;COG;Heading;IMO;"
    return [header + "Callsign;Name;Ship type", *(form.format(*row).replace(".", ",") for row in rows)]


def danish_bare(reports):
    return danish(reports)[1:]


def sentences(report):
    place = {"lon": report[2], "lat": report[3], "speed": round(report[4], 1), "course": round(report[5], 1)}
    messages = {"type": 1, **place}, {"type": 5, "shipname": report.name}
    return [
        line for m in messages for line in pyais.encode_dict({"mmsi": report.mmsi, **m}, sentence_type="VDM")
    ]


def tagged(reports):
    return [
        f"\\s:1,c:{r.utc_s}*00\\" * (n < 2) + line for r in reports for n, line in enumerate(sentences(r))
    ]


def gatehouse(reports):
    return [
        line for r in reports for line in (clock("$PGHP,1,%Y,%m,%d,%H,%M,%S,0,219,,,1,0*0", r), *sentences(r))
    ]


def saved(folder, lines, name="ais.csv"):
    content = "\r\n".join([*lines, ""]).encode("utf-8-sig")
    if name.endswith(".zip"):
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("README.txt", "About")
            archive.writestr("day.csv", content)
    else:
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder / name


def with_ais(path, ais, **options):
    return [*edgerad.infer("cfar", path, read_options=ReadOptions(ais=ais, time=TIME), **options)]


def test_scenes_of_one_time_share_a_reading_until_the_file_changes(path, ships, tmp_path, monkeypatch):
    readings, read = [], AisFiles.__iter__
    monkeypatch.setattr(AisFiles, "__iter__", lambda files: readings.append(files) or read(files))
    ais = saved(tmp_path, american(voyage(1, ships[0])))
    records = edgerad.infer("cfar", path, path, path, read_options=ReadOptions(ais=ais, time=TIME))
    assert [next(records)["mmsi"] for _ in range(5)] == [1, None, None, None, None]
    count = len(readings)
    assert [next(records)["mmsi"] for _ in range(5)] == [1, None, None, None, None]
    assert len(readings) == count
    saved(tmp_path, american(voyage(1, ships[0]) + voyage(2, ships[1])))
    assert [record["mmsi"] for record in records] == [1, 2, None, None, None]


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        (american, "ais.csv"),
        (american_2025, "ais.zip"),
        (danish, "ais.csv"),
        (danish_bare, "ais.csv"),
        (tagged, "ais.log.gz"),
        (gatehouse, "ais.nmea"),
    ],
)
def test_ships_are_named_or_dark_and_a_vessel_with_no_echo_is_listed(path, ships, tmp_path, layout, name):
    corner = edgerad.open_scene(path).locate(np.array([[5.0, 5.0], [-200, 5]]))
    reports = [*voyage(1, ships[0]), *voyage(2, ships[1], (5, -3)), *voyage(3, ships[3], (0, 6), [-200])]
    reports += [*voyage(4, corner[0]), *voyage(5, corner[1]), *voyage(6, ships[2], offsets_s=[-7200])]
    *found, missing = with_ais(path, saved(tmp_path, layout(reports), name))
    assert [(r["mmsi"], r["dark"]) for r in found] == [(n, n is None) for n in (1, 2, None, 3, None)]
    assert [r["ais_age_s"] for r in found] == [70, 70, None, 200, None]
    assert found[1]["vessel_name"] == "SHIP, 2" and max(r["ais_distance_m"] or 0 for r in found) < 10
    assert missing["mmsi"] == 4 and "score" not in missing
    assert [missing["longitude_deg"], missing["latitude_deg"]] == pytest.approx(corner[0], abs=1e-5)


def test_each_vessel_is_taken_at_its_row_and_shifted_along_the_track(path, ships, tmp_path):
    east, north, up = east_north_up(ships[0])
    radar = [vectors_of(ships[0]) + 700e3 * up - 500e3 * east, 7500 * north]
    scene = edgerad.open_scene(path)
    scene = replace(scene, row_step_s=0.1, orbit=lambda times: np.tile(radar, (len(times), 1, 1)))
    place = moved(ships[4], np.array([0, 8 * 500e3 / 7500]))
    place = moved(place, np.array([-8 * 0.1 * scene.pixels_of(place[None])[0, 1], 0]))
    ais = saved(tmp_path, american(voyage(7, place, (8, 0))))
    found = [
        *edgerad.infer("cfar", replace(scene, start_utc_s=UTC_S), rules=[{"name": "ais", "path": str(ais)}])
    ]
    assert [r["mmsi"] for r in found] == [None] * 4 + [7] and found[4]["ais_distance_m"] < 10


def test_one_echo_takes_one_vessel_and_weak_candidates_none(path, ships, tmp_path):
    reports = [*voyage(1, moved(ships[0], np.array([0, 90]))), *voyage(2, moved(ships[0], np.array([20, 0])))]
    found = with_ais(path, saved(tmp_path, american(reports)), everything=True)
    assert [(r["mmsi"], r.get("detected")) for r in found if r.get("mmsi")] == [(2, True), (1, None)]
    assert sum(r.get("dark") is True for r in found) == 4


@pytest.mark.parametrize(
    ("east_m", "late_s", "words"),
    [(0, 86_400, "is from 2022-06-13 17:33 UTC"), (0, -1500, "is from"), (60e3, 0, "no vessel within 20 km")],
)
def test_no_ship_is_dark_where_ais_was_not_heard(path, ships, tmp_path, caplog, east_m, late_s, words):
    reports = voyage(1, moved(ships[0], np.array([east_m, 9000])), offsets_s=[late_s])
    found = with_ais(path, saved(tmp_path, american(reports)))
    assert [(r["dark"], "mmsi" in r) for r in found] == [(None, False)] * 5
    assert "AIS does not cover 5 of its ships" in caplog.text and words in caplog.text


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,06/12/2022 17:33:29,27,-27,0,0,0,A", "line 2 cannot be read .the time '06/12/2022 17:33:29'"),
        ("1,2022-06-12 17:33,27,-27,0,0,0,A", "not written to the second"),
        ("2E+08,2022-06-12T17:33:29,27,-27,0,0,0,A", "2E.08"),
        ("1,2022-06-12T17:33:29,27,5,-27,5,0,0,0,A", "it has 10 cells"),
        ("1,2022-06-12T17:33:29,2712345,-27,0,0,0,A", "no latitude"),
    ],
)
def test_an_unclear_table_is_refused(path, tmp_path, row, words):
    with pytest.raises(InputError, match=words):
        with_ais(path, saved(tmp_path, [*american([]), row]))


def test_ais_needs_times(cli, path, ships, tmp_path):
    reports = voyage(1, ships[0])
    assert "give --time" in cli("infer", "cfar", path, "--ais", saved(tmp_path, american(reports))).err
    for lines, words in ((sentences(reports[0]), "have no times"), (["a,b", "1,2"], "holds no AIS")):
        with pytest.raises(InputError, match=words):
            with_ais(path, saved(tmp_path, lines))


def test_memory_does_not_grow_with_the_file(tmp_path):
    rows = american(voyage(1, np.zeros(2), offsets_s=range(100)))
    peaks = []
    for repeats in (10, 300):
        files = AisFiles([saved(tmp_path, rows * repeats)], UTC_S, UTC_S + 4)
        tracemalloc.start()
        assert sum(1 for _ in files) == 5 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@given(st.integers(1, 46), st.binary(max_size=3))
def test_a_damaged_sentence_gives_no_wrong_report(cut, noise):
    line = sentences(Report(123456789, 0, 10.5, 55.25, 3, 90, "A"))[0].encode()
    report = NmeaDecoder().add(line[:cut] + noise + line[cut + 1 :], 0)
    assert report is None or report[:6] == (123456789, 0, 10.5, 55.25, 3, 90)


@pytest.mark.parametrize("origin", [(3.0, 52.0), (179.999, -60.0)])
def test_reckoning_follows_a_turn_and_passes_over_unknown_motion(origin):
    origin = np.array(origin)
    turn = [
        Report(
            1,
            s,
            *moved(origin, 2000 * np.array([math.sin(a), math.cos(a) - 1])),
            8 / KNOT_M_S,
            90 + np.degrees(a),
        )
        for s, a in ((-60, -0.24), (120, 0.48))
    ]
    assert distances_m(reckoned(turn, 0).place, origin) < 10  # the chord misses by 115 m
    straight = [report._replace(speed_knots=102.3, course_deg=360) for report in voyage(1, origin, (6, 2))]
    assert reckoned(straight, UTC_S).velocity_m_s == pytest.approx([6, 2], abs=0.01)
    far = moved(origin, np.array([3000, 4000]))
    assert np.linalg.norm(vectors_of(far) - vectors_of(origin)) == pytest.approx(5000, abs=2)
    assert offsets_m(far, origin) == pytest.approx([3000, 4000], abs=2)


def test_known_things_are_dropped_within_their_radii(cli, path, ships, tmp_path):
    near = moved(ships, np.array([100, 0])).tolist()
    rows = [
        f"T{n};{place[1]};{place[0]};{radius}"
        for n, (place, radius) in enumerate(zip(near[:3], ("", 50, 120), strict=True))
    ]
    saved(
        tmp_path, ["Wind farm", "Name;Lat;Lon;radius_m", *(row.replace(".", ",") for row in rows)], "farm.csv"
    )
    (tmp_path / "buoy.geojson").write_text(json.dumps({"type": "MultiPoint", "coordinates": near[4:]}))
    tables = (f'[[rules]]\nname = "known"\npath = "{name}"\n' for name in ("farm.csv", "buoy.geojson"))
    (rules := tmp_path / "rules.toml").write_text("".join(tables))
    found = cli("infer", "cfar", path, path, "--rules", rules, "--format", "jsonl", "--jobs", 2).records
    assert [r["latitude_deg"] for r in found] == ships[[1, 3, 1, 3], 1].tolist()
    for *lines, words in (
        ("lat,lon", "27,-27", "127,27", "farm.csv: line 3 cannot be read"),
        ("lat,lon,radius", '27,-27,"1,100"', "1,100 may be in thousands"),
        ("lat;lon;radius", "27,5;-27,5;1.100", "1.100 may be in thousands"),
        ("lat,lon,Radius (km)", "27,-27,2", "must be in metres"),
    ):
        saved(tmp_path, lines, "farm.csv")
        assert words in cli("infer", "cfar", path, "--rules", rules).err


@pytest.mark.parametrize("flag", ["--ais", "--land", "--rules"])
def test_a_second_file_does_not_displace_the_first_in_silence(cli, path, flag):
    result = cli("infer", "cfar", path, flag, "monday", f"{flag}=tuesday")
    assert (result.status, result.out) == (2, "") and f"{flag} is given twice" in result.err


def test_eval_counts_the_same_ships_with_ais_and_a_footprint(cli, tmp_path):
    cli("sim", "scene", "-o", tmp_path, "--count", 1, "--size", 256, "--targets", 2)
    (first, *_) = edgerad.infer("cfar", tmp_path / "images")
    place = np.array([first["longitude_deg"], first["latitude_deg"]])
    ais = saved(tmp_path, american([*voyage(1, place), *voyage(2, place)]))
    plain, ruled = (
        cli("eval", "cfar", tmp_path, "--quick", "--format", "jsonl", *flags)
        for flags in ((), ("--ais", ais, "--time", TIME, "--footprint"))
    )
    assert ruled.status == 0 and ruled.records[0] == plain.records[0]


def test_one_map_and_one_table_hold_every_kind_of_record(cli, path, ships, tmp_path):
    ais = saved(tmp_path, american([*voyage(1, ships[0]), *voyage(2, ships[0])]))
    words = "infer", "cfar", path, "--ais", ais, "--time", TIME, "--format"
    footprint, *points = json.loads(cli(*words, "geojson", "--footprint").out)["features"]
    assert len(points) == 6 and footprint["properties"]["area_km2"] == pytest.approx(3.84**2, rel=0.002)
    ((ring,),) = footprint["geometry"]["coordinates"]
    east, north = np.array(transform(4326, EPSG, *np.transpose(ring))) - [[EAST_M], [NORTH_M]]
    assert (east[:-1] @ north[1:] - east[1:] @ north[:-1]) / 2 == pytest.approx(3840**2, rel=0.001)
    rows = [*csv.DictReader(io.StringIO(cli(*words, "csv").out))]
    assert [row["dark"] for row in rows] == ["false", *["true"] * 4, ""] and rows[-1]["label"] == "no echo"


def land_file(folder, name, ring, projection=None):
    if name.endswith("json"):
        (folder / name).write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
        return folder / name
    with shapefile.Writer(folder / "draft") as file:
        file.field("name")
        file.poly([ring])
        file.record("land")
    if projection:
        (folder / projection).write_text(CRS.from_epsg(EPSG).to_wkt())
    return (folder / "draft.shp").rename(folder / name)


SQUARE = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)])


@pytest.mark.parametrize("name", ["LAND.SHP", "east.shp", "east.geojson"])
def test_land_is_read_as_it_is_published(path, ships, tmp_path, name):
    ring = SQUARE * 1e-3 + ships[0] + (360, 0)
    if name.isupper():
        ring = SQUARE * 100 + np.ravel(transform(4326, EPSG, *ships[:1].T))
    land = land_file(tmp_path, name, ring.tolist(), "LAND.PRJ" * name.isupper())
    scene = edgerad.open_scene(path, ReadOptions(land=land))
    assert [r["latitude_deg"] for r in edgerad.infer("cfar", scene)] == ships[1:, 1].tolist()


def test_land_that_would_drop_nothing_is_refused(cli, path, tmp_path):
    metres, degrees = (SQUARE * 9000 + (EAST_M, NORTH_M)).tolist(), SQUARE.tolist()
    cut = land_file(tmp_path, "cut.shp", degrees)
    cut.write_bytes(cut.read_bytes()[:100])
    for land, words in (
        (land_file(tmp_path, "metres.shp", metres), "keep a shapefile's .prj"),
        (land_file(tmp_path, "metres.json", metres), "not longitudes and latitudes"),
        (land_file(tmp_path, "null.json", [*degrees, [None, 1], degrees[0]]), "null"),
        (cut, "cut short"),
    ):
        result = cli("infer", "cfar", path, "--land", land)
        assert (result.status, result.out) == (1, "") and words in result.err


@pytest.mark.parametrize("rule", ["known", "land"])
def test_a_fixed_thing_takes_no_ships_name_whatever_the_order(path, ships, tmp_path, rule):
    """The vessel is the second ship, but its reckoned place is nearer to the first, which is a turbine."""
    between = ships[0] + 0.4 * (ships[1] - ships[0])
    ais = saved(tmp_path, american([*voyage(1, between), *voyage(2, ships[2], offsets_s=[0])]))
    fixed = saved(tmp_path, ["lon,lat", "{},{}".format(*ships[0])], "fixed.csv")
    if rule == "land":
        fixed = land_file(tmp_path, "islet.json", (SQUARE * 1e-3 + ships[0]).tolist())
    gate_m = float(distances_m(ships[0], ships[1]))
    rules = [{"name": "ais", "path": str(ais), "distance_m": gate_m}, {"name": rule, "path": str(fixed)}]
    found, turned = (
        [*edgerad.infer("cfar", path, read_options=ReadOptions(time=TIME), rules=order)]
        for order in (rules, rules[::-1])
    )
    assert found == turned and len(found) == 4 and {record["mmsi"] for record in found} == {1, 2, None}


def test_a_vessel_on_land_is_not_missed_whatever_the_order(path, ships, tmp_path):
    ais = saved(tmp_path, american(voyage(1, ships[0])))
    land = land_file(tmp_path, "port.json", (SQUARE * 1e-3 + ships[0]).tolist())
    rules = [{"name": "land", "path": str(land)}, {"name": "ais", "path": str(ais)}]
    found = edgerad.infer("cfar", path, read_options=ReadOptions(time=TIME), rules=rules)
    assert [record.get("dark") for record in found] == [True] * 4


@pytest.mark.parametrize("offsets_s", [[-10], [0], [20], [-200], [-10, 20]])
@pytest.mark.parametrize("out_m", [None, 4000, 40_000])
def test_a_bad_fix_makes_no_ship_dark(path, ships, tmp_path, offsets_s, out_m):
    wrong = np.zeros(2) if out_m is None else moved(ships[1], np.array([0, out_m]))
    reports = [*voyage(1, wrong, offsets_s=offsets_s), *voyage(1, ships[1], (5, -3))]
    found = with_ais(path, saved(tmp_path, american(reports)))
    assert [record["mmsi"] for record in found] == [None, 1, None, None, None]
    assert found[1]["ais_distance_m"] < 10


@pytest.mark.parametrize("offsets_s", [(540, 720), (-720, -540)])
def test_no_ship_is_dark_by_a_file_that_begins_late_or_ends_early(path, ships, tmp_path, caplog, offsets_s):
    found = with_ais(path, saved(tmp_path, american(voyage(1, ships[0], offsets_s=offsets_s))))
    assert [record["dark"] for record in found] == [False, None, None, None, None]
    assert "AIS does not cover 4 of its ships" in caplog.text and "is from" in caplog.text


@pytest.mark.parametrize("damage", [lambda line: line[:-9], lambda line: line[:-9] + "#" + line[-8:]])
def test_damaged_sentences_are_counted_and_many_refuse_the_log(path, ships, tmp_path, caplog, damage):
    lines = tagged(voyage(1, ships[0], offsets_s=range(40)))
    (log := tmp_path / "growing.nmea").write_text("\n".join([*lines[:3], lines[3][:-9]]))
    assert with_ais(path, log)[0]["mmsi"] == 1 and not caplog.text
    assert with_ais(path, saved(tmp_path, [*lines, damage(lines[0])]))[0]["mmsi"] == 1
    assert "line 121 cannot be read" in caplog.text and "1 such lines" in caplog.text
    with pytest.raises(InputError, match="line 121 cannot be read"):
        with_ais(path, saved(tmp_path, [*lines, *map(damage, lines[:9:3])]))


def test_a_pipe_and_a_packed_map_are_refused_by_name(cli, path, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "save it as a file" in cli("infer", "cfar", path, "--ais", tmp_path / "pipe").err
    assert "unpack it" in cli("infer", "cfar", path, "--land", saved(tmp_path, [], "land.shp.zip")).err
