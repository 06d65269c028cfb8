package scenario

import (
	"cmp"
	"math"
	"strings"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

type demand struct {
	cpu    topology.MIPS
	memory topology.Bytes
}

// hosts returns the servers, less what is demanded of them by others than the applications.
func (d *dataset) hosts(apps []placement.Application) (hosts []topology.Host) {
	pinned := map[string]demand{}
	for _, app := range apps {
		for i, op := range app.Operators {
			input, sum := app.Streams[i], pinned[op.Pin]
			sum.cpu += placement.CPUDemand(op.Work, input.Rate)
			sum.memory += placement.MemoryDemand(op.Memory, input.Rate*float64(input.EventSize))
			pinned[op.Pin] = sum
		}
	}
	busy, curved := 0, 0
	for _, server := range d.class("EdgeServer") {
		host := topology.Host{
			Name:   server.id,
			Switch: d.related(server, "network_switch", "NetworkSwitch").id,
			Kind:   cmp.Or(d.text(server.attributes.Field("codename")), d.text(server.attributes.Field("model_name"))),
			CPU:    topology.MIPS(d.number(server.attributes, "mips")),
			Memory: whole(d, server.attributes, "memory", topology.MB),
		}
		other := demand{
			topology.MIPS(d.beyond(server.attributes.Field("mips_demand"), 1, float64(pinned[server.id].cpu), float64(host.CPU))),
			topology.Bytes(math.Round(d.beyond(server.attributes.Field("memory_demand"), 1e6, float64(pinned[server.id].memory), float64(host.Memory)))),
		}
		host.Power = d.serverPower(server, power.Utilization(other.cpu, host.CPU))
		host.CPU, host.Memory = host.CPU-other.cpu, host.Memory-other.memory
		hosts = append(hosts, host)
		if other != (demand{}) {
			busy++
		}
		if _, linear := host.Power.(power.Linear); !linear {
			curved++
		}
	}
	d.note(busy, "EdgeServer", "have a demand beyond their pinned services: took it from their capacity")
	d.note(curved, "EdgeServer", "have a square or cubic power model: took a curve that ends at max_power_consumption, as EdgeSimPy's may not")
	return hosts
}

// beyond returns how far a server's demand passes that of its services, rounding aside.
func (d *dataset) beyond(field *document.Node, unit, pinned, capacity float64) float64 {
	other := document.Decode[float64](&d.Decoder, field, "signed")*unit - pinned
	if other <= capacity/1e6 {
		return 0
	}
	if other >= capacity {
		d.Add(field, "it leaves nothing of the server's capacity; lower it, or remove the server")
	}
	return other
}

// serverPower returns a server's curve, which starts from the draw at the utilization that it has already.
func (d *dataset) serverPower(server entity, utilization float64) power.Model {
	parameters := d.Require(server.attributes, "power_model_parameters")
	peak, share := d.number(parameters, "max_power_consumption"), d.number(parameters, "static_power_percentage")
	if static := parameters.Field("static_power_percentage"); share > 1 && share <= peak {
		d.Add(static, "want a fraction from 0 to 1, found %v; EdgeSimPy's stock servers give watts here, so if these are, write %.4g", share, share/peak)
	} else if share > 1 {
		d.Want(static, "a fraction from 0 to 1")
	}
	model := server.relationships.Field("power_model")
	name := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(cmp.Or(d.text(model), "linear")), "custom"), "serverpowermodel")
	curve := powerCurve(name, power.Watts(share*peak), power.Watts(peak))
	if curve == nil {
		d.Want(model, "LinearServerPowerModel, SquareServerPowerModel or CubicServerPowerModel")
	} else if utilization > 0 {
		curve = powerCurve(name, curve.Power(utilization), power.Watts(peak))
	}
	return curve
}
