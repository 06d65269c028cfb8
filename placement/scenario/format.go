package scenario

import (
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
	"github.com/edgesched/edgesched/topology"
)

const newestVersion = 4

// These structs are the scenario file: reading, writing and scenario.schema.json all follow
// from their tags. [document.Field] and [reader.rule] explain the rules. A field is copied to
// and from the field of the same name in the library's type, so a new one is a line here and
// "go test -run Schema -update". One of another shape also needs [reader.finish] and [writer.finish].
type (
	fileScenario struct {
		document.Origin
		Version      int                      `json:"version" is:"positive"`
		Description  string                   `json:"description,omitzero"`
		Model        string                   `json:"model,omitzero" is:"v2" enum:"paper queueing" jsonschema:"The latency model."`
		Electricity  topology.Tariff          `json:"electricity,omitzero" is:"v2"`
		Margin       fileMargin               `json:"margin,omitzero" is:"v3" jsonschema:"How much more load a placement must bear."`
		Survive      string                   `json:"survive,omitzero" is:"v4" enum:"host" jsonschema:"Every SLA must also hold after the loss of any one host."`
		Kinds        map[string]topology.MIPS `json:"kinds,omitzero" is:"v4 positive" jsonschema:"The speed of one core, for kinds of host that are not on offer."`
		Switches     []fileSwitch             `json:"switches"`
		Links        []fileLink               `json:"links,omitzero" is:"new-link"`
		Hosts        []fileHost               `json:"hosts,omitzero"`
		Applications []fileApplication        `json:"applications,omitzero"`
		Changes      []fileChange             `json:"timeline,omitzero" is:"v3"`
	}
	fileMargin struct {
		Rate percent `json:"rate,omitzero"`
		Work percent `json:"work,omitzero"`
	}
	fileSwitch struct {
		Name string `json:"name" is:"new-switch"`
		X    number `json:"x,omitzero" is:"signed" jsonschema:"For maps."`
		Y    number `json:"y,omitzero" is:"signed" jsonschema:"For maps."`
	}
	fileLink struct {
		From             string             `json:"from" is:"switch"`
		To               string             `json:"to" is:"switch"`
		Delay            duration           `json:"delay" jsonschema:"The same both ways."`
		Bandwidth        topology.BitRate   `json:"bandwidth"`
		ReverseBandwidth topology.BitRate   `json:"reverse_bandwidth,omitzero" is:"v2 positive" jsonschema:"From 'to' to 'from', if that differs."`
		Energy           topology.BitEnergy `json:"energy,omitzero" is:"v2"`
		Fee              topology.Fee       `json:"fee,omitzero" is:"v4" jsonschema:"For data from 'from' to 'to'."`
		ReverseFee       topology.Fee       `json:"reverse_fee,omitzero" is:"v4" jsonschema:"For data the other way."`
	}
	fileHost struct {
		document.Origin
		Name         string            `json:"name" is:"new-host"`
		Switch       string            `json:"switch" is:"switch"`
		Kind         string            `json:"kind,omitzero" jsonschema:"Such as its model. Work can be measured on a kind."`
		CPU          topology.MIPS     `json:"cpu" jsonschema:"Of all its cores together."`
		Cores        int               `json:"cores,omitzero" is:"v2 positive queueing"`
		Memory       topology.Bytes    `json:"memory"`
		Power        filePower         `json:"power"`
		Labels       map[string]string `json:"labels,omitzero" is:"v2" jsonschema:"Text by name, for operators to require."`
		Resources    map[string]int    `json:"resources,omitzero" is:"v2" jsonschema:"Counts by name, for operators to take."`
		Price        topology.Price    `json:"price,omitzero" is:"v2" jsonschema:"It puts the host on offer, and is paid if the host is used."`
		Accelerators []fileAccelerator `json:"accelerators,omitzero" is:"v4"`
	}
	fileAccelerator struct {
		Kind   string         `json:"kind"`
		Count  int            `json:"count,omitzero" is:"positive"`
		Memory topology.Bytes `json:"memory" jsonschema:"Of all cards together."`
		Power  filePower      `json:"power" jsonschema:"Of all cards together."`
	}
	filePower struct {
		document.Origin
		Curve  string      `json:"curve,omitzero" enum:"linear square cubic table"`
		Idle   *watts      `json:"idle,omitzero" needs:"max"`
		Max    *watts      `json:"max,omitzero" needs:"idle"`
		Points []filePoint `json:"points,omitzero" needs:"curve"`
	}
	filePoint struct {
		Utilization number `json:"utilization" jsonschema:"From 0 to 1."`
		Power       watts  `json:"power"`
	}
	fileApplication struct {
		document.Origin
		Name         string             `json:"name" is:"new-application"`
		SLA          duration           `json:"sla" jsonschema:"The most that an event may take from a source through a sink."`
		Percentile   number             `json:"percentile,omitzero" is:"v2 positive queueing" jsonschema:"The SLA bounds this percentile, in place of the mean."`
		Buffer       *fileBuffer        `json:"buffer,omitzero" is:"v3 queueing" jsonschema:"For every stream that states none."`
		SlowStart    *bool              `json:"slow_start,omitzero" is:"v4" jsonschema:"False leaves TCP's slow start out."`
		Sources      []fileSource       `json:"sources"`
		Operators    []fileOperator     `json:"operators"`
		Streams      []fileStream       `json:"streams,omitzero" jsonschema:"Without them, the one source feeds the operators in a chain."`
		ReplicaRules []fileReplicaRules `json:"replica_rules,omitzero" is:"v3"`
	}
	fileSource struct {
		document.Origin
		Name      string          `json:"name" is:"new-node new-source" needs:"rate|trace event_size|trace"`
		Switch    string          `json:"switch" is:"switch"`
		Rate      *rate           `json:"rate,omitzero"`
		EventSize *topology.Bytes `json:"event_size,omitzero"`
		Arrivals  string          `json:"arrivals,omitzero" is:"v2 queueing" enum:"poisson periodic"`
		Log       *fileTrace      `json:"trace,omitzero" is:"v3 queueing" jsonschema:"A log to replay."`
	}
	fileTrace struct {
		File       string `json:"file,omitzero" jsonschema:"A CSV file, from the scenario's folder."`
		CSV        string `json:"csv,omitzero" jsonschema:"The text of a CSV file, in place of a file."`
		Time       string `json:"time" needs:"file|csv" jsonschema:"The column of times: its name or, without a header, its number."`
		Weight     string `json:"weight,omitzero" jsonschema:"The column that scales each event's work."`
		Size       string `json:"size,omitzero" jsonschema:"The column of bytes."`
		Count      string `json:"count,omitzero" is:"v4" jsonschema:"The column of events until the next row, or 1 if each row is one event."`
		PerSecond  string `json:"per_second,omitzero" is:"v4" jsonschema:"The column of events a second until the next row."`
		Unit       string `json:"unit,omitzero" is:"v4" enum:"s ms us ns min h" jsonschema:"Of times that are numbers."`
		Format     string `json:"format,omitzero" is:"v4" jsonschema:"Of dates, as for strptime."`
		Resolution string `json:"resolution,omitzero" is:"v4" jsonschema:"The step that the times are cut to. 0s means exact."`
	}
	fileOperator struct {
		document.Origin
		Name        string            `json:"name" is:"new-node"`
		Shared      string            `json:"shared,omitzero" is:"v4" jsonschema:"Operators of one shared name are one operator."`
		Work        work              `json:"work" jsonschema:"For each event."`
		Memory      topology.Bytes    `json:"memory,omitzero" jsonschema:"Its own, without its input."`
		Selectivity number            `json:"selectivity,omitzero" is:"positive" jsonschema:"Events out for each event in."`
		SizeRatio   number            `json:"size_ratio,omitzero" is:"positive" jsonschema:"Event size out over event size in."`
		Pin         string            `json:"pin,omitzero" is:"host" jsonschema:"The host that it must run on."`
		Replicas    choices[replicas] `json:"replicas,omitzero" is:"v2 single signed choices"`
		Requires    map[string]string `json:"requires,omitzero" is:"v2" jsonschema:"Labels that its host must have."`
		Resources   map[string]int    `json:"resources,omitzero" is:"v2" jsonschema:"What each replica takes of its host's resources."`
		WorkOn      map[string]work   `json:"work_on,omitzero" is:"v2" jsonschema:"Its work on a kind of host or accelerator."`
		Apart       string            `json:"apart,omitzero" is:"v2" jsonschema:"A group within the application, no two of whose members share a host."`
		Spread      number            `json:"spread,omitzero" is:"v3 queueing" jsonschema:"The standard deviation of its work over the mean."`
		Hottest     number            `json:"hottest,omitzero" is:"v3 positive" jsonschema:"The share of the input that replica 1 takes."`
		Window      duration          `json:"window,omitzero" is:"v3 queueing" jsonschema:"It holds its output until the next multiple of this."`
		Batch       fileBatch         `json:"batch,omitzero" is:"v3 queueing"`
		SLA         duration          `json:"sla,omitzero" is:"v4 positive" jsonschema:"On a sink: in place of the application's."`
		Percentile  number            `json:"percentile,omitzero" is:"v4 positive" jsonschema:"On a sink: in place of the application's."`
	}
	fileBatch struct {
		Count  choices[int]      `json:"count" is:"single positive choices" jsonschema:"It starts once so many events wait."`
		Within choices[duration] `json:"within,omitzero" is:"single choices" jsonschema:"Or once the oldest has waited so long."`
		Work   work              `json:"work,omitzero" jsonschema:"For each batch, besides that of each event."`
		WorkOn map[string]work   `json:"work_on,omitzero" is:"v4"`
	}
	fileStream struct {
		From      string         `json:"from" is:"node"`
		To        string         `json:"to" is:"node reply" jsonschema:"An operator or, for a reply, a source."`
		Rate      rate           `json:"rate,omitzero" is:"positive"`
		EventSize topology.Bytes `json:"event_size,omitzero" is:"positive"`
		Share     number         `json:"share,omitzero" is:"v2 positive" jsonschema:"The fraction of its sender's output that it carries."`
		Buffer    *fileBuffer    `json:"buffer,omitzero" is:"v3 queueing"`
	}
	fileBuffer struct {
		Every  duration       `json:"every" jsonschema:"The sender holds events until its clock ticks. 0s is no buffer."`
		Size   topology.Bytes `json:"size,omitzero" is:"positive" jsonschema:"Or until it holds so much."`
		InStep bool           `json:"in_step,omitzero" is:"v4" jsonschema:"The application's senders at one switch share a clock."`
	}
	fileReplicaRules struct {
		Operator  string            `json:"operator" is:"node"`
		Replica   int               `json:"replica" jsonschema:"These rules take the place of all its operator's."`
		Pin       string            `json:"pin,omitzero" is:"host"`
		Requires  map[string]string `json:"requires,omitzero"`
		Resources map[string]int    `json:"resources,omitzero"`
		Apart     string            `json:"apart,omitzero"`
	}
	fileChange struct {
		At          duration         `json:"at" needs:"rates|fail|restore|add|bandwidth|delay|move|deploy|remove"`
		Rates       *number          `json:"rates,omitzero" jsonschema:"A factor on the declared rates."`
		Fail        choices[string]  `json:"fail,omitzero" is:"single part" jsonschema:"A host, or the two switches of a link."`
		Restore     choices[string]  `json:"restore,omitzero" is:"single part" jsonschema:"A host, or the two switches of a link."`
		Added       *fileHost        `json:"add,omitzero" is:"v4"`
		Bandwidth   topology.BitRate `json:"bandwidth,omitzero" is:"positive" needs:"link"`
		Delay       *duration        `json:"delay,omitzero" needs:"link"`
		Ends        []string         `json:"link,omitzero" is:"link" needs:"bandwidth|delay"`
		Source      string           `json:"move,omitzero" is:"source" needs:"application to"`
		Application string           `json:"application,omitzero" is:"application" needs:"rates|move"`
		Switch      string           `json:"to,omitzero" is:"switch" needs:"move"`
		Deployed    *fileApplication `json:"deploy,omitzero"`
		Remove      string           `json:"remove,omitzero" is:"application"`
	}
)
