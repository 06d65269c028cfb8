// Package scenario generates, reads and writes placement scenarios: a network
// together with the applications to place on it.
//
// [Generate] makes scenarios like the one in the Lapse paper, or towns for the
// queueing model, at any size or on a network of your own. [ReadFile] takes this
// package's format, as YAML or as the JSON that [WriteFile] produces, and EdgeSimPy
// datasets. [ReadPlacement] and [WritePlacement] keep a placement in a file.
// docs/formats.md defines them all.
//
// # EdgeSimPy datasets
//
// A dataset has a list for each class, in which each item has "attributes" and
// "relationships". Python's bare Infinity and NaN may stand in any field that is
// not used. What had to be assumed is in [Scenario.Notes].
//
//   - Every service belongs to exactly one application. A rate must be positive, and
//     an event size cannot fall to zero along a chain.
//   - static_power_percentage is a fraction. EdgeSimPy's stock servers give watts there,
//     and are refused with the fraction to write.
//   - A switch without coordinates is at (0, 0).
//   - A server's demand beyond what its pinned services need is taken from its
//     capacity, and its idle power rises to the draw at that load.
//   - The power models are LinearServerPowerModel (the default), SquareServerPowerModel
//     and CubicServerPowerModel, with or without Custom in front. The last two are
//     idle + (max − idle) × utilization² or ³, so they end at max_power_consumption.
//     EdgeSimPy's own can differ: a version of its square model rises a hundred times as far.
package scenario
