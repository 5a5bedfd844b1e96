"""An axis of time: the order of its labels, and timestamps gathered into periods."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from arrayon.arrays import Floats, Ints
from arrayon.data.entities import EntitySet
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_choice
from arrayon.reading.labels import text_index
from arrayon.reading.listing import Listing
from arrayon.reading.options import Column, Options, pick

MAX_PERIODS = 100_000
_PERIODS = {"minute": "min", "hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_NUMBERED = re.compile(r"(\D*)(\d+)(\D*)")
_NUMBER = re.compile(r"[\d.]+")
_LEAST_MILLISECONDS = 1e11
"""As seconds, a larger timestamp would be thousands of years away."""
_OTHER_CLOCKS = {"years": (1500, 2200), "a spreadsheet's days": (15_000, 60_000), "dates": (1500e4, 2200e4)}
"""Numbers that all lie in one of these ranges are seldom seconds."""


def times_of(labels: pd.Index) -> Floats:
    """Numbers as they are, labels such as "wave 3" by their number, and dates in seconds."""
    if not np.isnan(numbers := pd.to_numeric(labels, errors="coerce").to_numpy(float)).any():
        return numbers
    matches = [_NUMBERED.fullmatch(label) for label in labels]
    if len({match and (match[1].casefold(), match[3]) for match in matches}) == 1 and matches[0]:
        return np.array([float(match[2]) for match in matches if match])
    return ((_dates(labels) - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(float)


def with_periods(listing: Listing, options: Options) -> tuple[Listing, Options]:
    """With `every`, each timestamp becomes its period, and a list of events their counts."""
    if options.every is None:
        return listing, options
    if options.time is None or listing.form != "rows":
        raise ArrayonError(
            "every gathers the rows of a long table into periods, and needs time to name their column."
        )
    axis = pick(options.time, listing.axes, "axis")
    places, periods = _periods(listing.labels[axis], str(options.every).strip().lower())
    cells = listing.cells.copy()
    cells[:, axis] = places[cells[:, axis]]
    labels = (*listing.labels[:axis], periods, *listing.labels[axis + 1 :])
    counting = {"duplicates": "sum", "kind": "count"} if listing.valueless else {}
    return replace(listing, cells=cells, labels=labels), options.or_else(**counting)


def with_time(data: RelationalArray, time: Column) -> RelationalArray:
    """With that axis in rising order."""
    axis = pick(time, data.axes, "axis")
    if len(data.ends_of(axis)) > 1:
        raise ArrayonError(f"Axis {data.axes[axis]!r} names the same entities as another, so it is not time.")
    times = times_of(data.labels[axis])
    order = np.argsort(times, kind="stable")
    if len(same := np.flatnonzero(np.diff(times[order]) == 0)):
        raise ArrayonError(
            "The labels {!r} and {!r} are the same time.".format(*data.labels[axis][order[same[0] :]])
        )
    cells, unobserved = data.cells.copy(), data.unobserved.copy()
    for own in (cells, unobserved):
        own[:, axis] = np.argsort(order)[own[:, axis]]
    entities = (*data.entities[:axis], EntitySet(data.labels[axis][order]), *data.entities[axis + 1 :])
    originals = tuple(own[order] if place == axis else own for place, own in enumerate(data.originals))
    side = replace(data.side, time=axis, times=tuple(times[order].tolist()))
    return replace(
        data, entities=entities, cells=cells, unobserved=unobserved, originals=originals, side=side
    )


def period_positions(data: RelationalArray, labels: pd.Index) -> Ints:
    """Of distinct labels. A later time lies past the axis's end by its number of periods; any other is -1."""
    side, known = data.side, data.labels[data.side.time or 0]
    if not (new := (found := known.get_indexer(labels)) < 0).any():
        return found
    try:
        times = times_of(known.append(labels[new]))[len(known) :]
    except ArrayonError:
        return found
    ahead = np.rint((times - side.times[-1]) / side.period).clip(1, MAX_PERIODS).astype(int)
    found[new] = np.where(
        times > side.times[-1], len(known) - 1 + ahead, pd.Index(side.times).get_indexer(times)
    )
    return found


def _dates(labels: pd.Index) -> pd.DatetimeIndex:
    def parsed(**how: object) -> pd.DatetimeIndex:
        return pd.to_datetime(labels, errors="coerce", utc=True, **how).tz_localize(None)

    if not (dates := parsed(format="ISO8601")).hasnans:
        return dates
    with warnings.catch_warnings(action="ignore"):  # of the order of day and month, which is settled here
        readings = [parsed(dayfirst=first) for first in (False, True)]
    if not (whole := [own for own in readings if not own.hasnans]):
        bad = labels[int(np.argmax(min(readings, key=lambda own: own.isna().sum()).isna()))]
        raise ArrayonError(
            f"Cannot read {bad!r} as a time. Times are all numbers, all numbered alike, or all dates."
        )
    if not whole[0].equals(whole[-1]):
        doubtful = labels[int(np.argmax(whole[0] != whole[-1]))]
        raise ArrayonError(
            f"In the date {doubtful!r} the day or the month may come first. Write it as 2020-12-31."
        )
    return whole[0]


def _periods(labels: pd.Index, every: str) -> tuple[Ints, pd.Index]:
    """Each label's place among all periods from the first to the last, and their starts."""
    times = times_of(labels)
    if (width := pd.to_numeric(every, errors="coerce")) > 0:
        steps = np.floor(times / width).astype(np.int64)
        return (steps - steps.min()).astype(np.int32), text_index(_between(steps) * width)
    check_choice("period", every, _PERIODS)
    for clock, (least, most) in _OTHER_CLOCKS.items():
        if least <= times.min() and times.max() <= most and _NUMBER.fullmatch(labels[0]):
            raise ArrayonError(
                f"Times such as {labels[0]} may be seconds or {clock}. Write dates as 2020-12-31, "
                "or give every as a number in the times' own unit."
            )
    dates = pd.to_datetime(times, unit="ms" if np.abs(times).max() > _LEAST_MILLISECONDS else "s")
    steps = dates.to_period(_PERIODS[every]).asi8
    starts = pd.PeriodIndex.from_ordinals(_between(steps), freq=_PERIODS[every]).start_time
    return (steps - steps.min()).astype(np.int32), text_index(starts)


def _between(steps: Ints) -> Ints:
    if (count := int(np.ptp(steps)) + 1) > MAX_PERIODS:
        raise ArrayonError(f"That makes {count:,} periods; the limit is {MAX_PERIODS:,}. Choose longer ones.")
    return np.arange(steps.min(), steps.max() + 1)
