package scenario

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgesched/edgesched/latency"
	"github.com/edgesched/edgesched/power"
	"github.com/edgesched/edgesched/topology"
)

// A town grows by boroughs: a center, its link to the cloud, and districts of streets.
const (
	districts, streetsInDistrict      = 3, 5
	boroughHosts, boroughApplications = 24, 16
)

var (
	streetBox = topology.Host{Kind: "street box", CPU: 7200, Cores: 4, Memory: 6 * topology.GB, Power: power.Linear{Idle: 4, Max: 13}}
	cabinet   = topology.Host{Kind: "cabinet", CPU: 15000, Cores: 6, Memory: 24 * topology.GB, Power: power.Linear{Idle: 14, Max: 52}}
	server    = topology.Host{Kind: "server", CPU: 42000, Cores: 12, Memory: 96 * topology.GB, Power: power.Linear{Idle: 58, Max: 190}}
	cloudHost = topology.Host{Kind: "cloud", CPU: 72000, Cores: 16, Memory: 128 * topology.GB, Power: power.Linear{Idle: 80, Max: 250}}
)

func generateTown(o GenerateOptions, rng *rand.Rand) (*Scenario, error) {
	layOut := layOutBoroughs
	if len(o.Network.Switches) > 0 {
		layOut = layOutOnNetwork
	}
	network, sensors, err := layOut(o, rng)
	if err != nil {
		return nil, err
	}
	top, err := topology.New(network)
	if err != nil {
		return nil, err
	}
	apps, err := townApplications(top, sensors, o, rng)
	if err != nil {
		return nil, err
	}
	description := fmt.Sprintf("A town generated from seed %d.", o.Seed)
	return &Scenario{Description: description, Latency: latency.Queueing{}, Network: network, Applications: apps}, nil
}

// layOutBoroughs returns a town's own network, and the switch of each sensor.
func layOutBoroughs(o GenerateOptions, rng *rand.Rand) (network topology.Spec, sensors []topology.SwitchID, err error) {
	n := (o.Hosts + boroughHosts - 1) / boroughHosts
	side := int(math.Ceil(math.Sqrt(float64(n))))
	t := townPlan{rng: rng}
	centers := make([]topology.SwitchID, n)
	for i := range n {
		b := t.addBorough(numbered("b", i), 12*float64(i%side), 12*float64(i/side))
		centers[i] = b.center
		if i%side > 0 {
			t.join(b.center, centers[i-1], 3, 5, topology.Gbps)
		}
		if i >= side {
			t.join(b.center, centers[i-side], 3, 5, topology.Gbps)
		}
		for _, host := range b.hosts[:(o.Hosts+n-1-i)/n] {
			host.Name = numbered("h", len(t.Hosts))
			t.Hosts = append(t.Hosts, host)
		}
		sensors = append(sensors, deal(b.streets, (o.Applications+n-1-i)/n, rng)...)
	}
	return t.Spec, sensors, nil
}

// layOutOnNetwork spreads the hosts of a borough, over and over, on a given network.
func layOutOnNetwork(o GenerateOptions, rng *rand.Rand) (network topology.Spec, sensors []topology.SwitchID, err error) {
	if network, err = bareNetwork(o, rng); err != nil {
		return network, nil, err
	}
	top, err := topology.New(network)
	if err != nil {
		return network, nil, err
	}
	models := (&townPlan{rng: rng}).addBorough("", 0, 0).hosts
	sites, sensors := site(top, o.Hosts, o.Applications, rng)
	for i, at := range sites {
		host := models[i%len(models)]
		host.Name, host.Switch = numbered("h", i), top.Switch(at).Name
		network.Hosts = append(network.Hosts, host)
	}
	return network, sensors, nil
}

type townPlan struct {
	topology.Spec
	rng *rand.Rand
}

type borough struct {
	center  topology.SwitchID
	streets []topology.SwitchID
	hosts   []topology.Host // all that it has room for, the most needed first
}

// addBorough adds the switches and links of a borough whose center is at x, y.
func (t *townPlan) addBorough(name string, x, y float64) (b borough) {
	add := func(suffix string, radius, turns float64) topology.SwitchID {
		sin, cos := math.Sincos(2 * math.Pi * turns)
		t.Switches = append(t.Switches, topology.Switch{Name: name + suffix, X: rounded(x + radius*sin), Y: rounded(y + radius*cos)})
		return topology.SwitchID(len(t.Switches) - 1)
	}
	equip := func(model topology.Host, switches ...topology.SwitchID) {
		for _, at := range switches {
			model.Switch = t.Switches[at].Name
			b.hosts = append(b.hosts, model)
		}
	}
	b.center = add("-center", 0, 0)
	cloud := add("-cloud", 6, 0.5/districts)
	t.join(b.center, cloud, 8, 12, 400*topology.Mbps)
	var hubs [districts]topology.SwitchID
	for d := range hubs {
		hubs[d] = add(numbered("-d", d), 2.2, float64(d)/districts)
		t.join(hubs[d], b.center, 1, 2.5, 160*topology.Mbps)
	}
	for d, hub := range hubs {
		t.join(hub, hubs[(d+1)%districts], 2, 3.5, 120*topology.Mbps)
	}
	for s := range streetsInDistrict {
		for d, hub := range hubs {
			street := add(numbered("-d", d)+numbered("-s", s), 4.5, (float64(d)+float64(s-streetsInDistrict/2)/7)/districts)
			t.join(street, hub, 0.2, 1, topology.BitRate(60+60*t.rng.IntN(2))*topology.Mbps)
			b.streets = append(b.streets, street)
		}
	}
	equip(server, b.center)
	equip(cabinet, hubs[:]...)
	equip(cloudHost, cloud)
	equip(streetBox, b.streets...)
	equip(server, b.center)
	equip(cabinet, hubs[:]...)
	return b
}

// join adds a link whose delay lies between two numbers of milliseconds.
func (t *townPlan) join(from, to topology.SwitchID, least, most float64, bandwidth topology.BitRate) {
	delay := time.Duration(1000*least+float64(t.rng.IntN(int(1000*(most-least))))) * time.Microsecond
	t.Links = append(t.Links, topology.Link{From: t.Switches[from].Name, To: t.Switches[to].Name, Delay: delay, Bandwidth: bandwidth})
}

// rounded returns a number to two decimals, which keeps a file easy to read.
func rounded(v float64) float64 { return math.Round(v*100) / 100 }
