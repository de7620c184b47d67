"""CSV with named columns."""

from edgesig.errors import InputError
from edgesig.signature import Sample, Scan


def write_csv(sample: Sample) -> bytes:
    if not isinstance(sample, Scan):
        columns = {"t_s": sample.t, "x": sample.x, "y": sample.y, "stroke": sample.stroke}
        if sample.pressure is not None:
            columns["pressure"] = sample.pressure
        if sample.tilt is not None:
            columns["tilt_x"], columns["tilt_y"] = sample.tilt.T
        rows = [list(columns), *zip(*(c.tolist() for c in columns.values()), strict=True)]
    elif sample.strokes is not None:
        rows = [["x", "y", "stroke"]]
        rows += [[*xy, n] for n, stroke in enumerate(sample.strokes) for xy in stroke.tolist()]
    else:
        raise InputError("a picture has no points to put in CSV; write it as PNG, SVG or JSON")
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()
