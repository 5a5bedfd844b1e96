"""From a way to list a source, to an array with its time and side information."""

from collections.abc import Callable
from dataclasses import replace

from arrayon.data.relational import RelationalArray
from arrayon.reading.interpret import interpret
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options
from arrayon.reading.questions import preview, read_or_ask
from arrayon.reading.side import SideOptions, attach
from arrayon.reading.times import with_periods, with_time


def assemble(
    listed: Callable[[Options], Listing], options: Options, side: SideOptions
) -> Callable[[], RelationalArray]:
    """Read the source now. The result reads the side tables, whose messages must name their own files."""

    def read(options: Options) -> tuple[RelationalArray, Listing]:
        listing = listed(options)
        options = replace(options, time=options.time if listing.time is None else listing.time)
        listing, options = with_periods(listing, options)
        data = interpret(listing, options)
        return data if options.time is None else with_time(data, options.time), listing

    data, listing = read_or_ask(read, replace(options, beside=side.columns), lambda found: preview(found[0]))
    return lambda: attach(data, listing, side, options)
