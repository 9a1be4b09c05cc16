"""A measured feature for the extension tests: how high the figure rose."""

from praxeme.core.features import NONE, Feature


def measure_elevation(record):
    rise = record.measurements.max_rise
    return "high" if rise > 0.08 else "low" if rise > 0.02 else NONE


ELEVATION = Feature("elevation", "felt", ("low", "high"), "the maximum rise", measure_elevation)
