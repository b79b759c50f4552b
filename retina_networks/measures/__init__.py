"""Measurements: arrays in, numbers out. `docs/measurements.md` defines each."""

Measurements = dict[str, float | int | str | None]
