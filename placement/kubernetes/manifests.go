package kubernetes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// A deployment fills the template. Its text is quoted as JSON, which YAML reads as it is.
type deployment struct {
	Name, Image           string
	Labels                map[string]string
	Replicas              int
	Millicores, Kilobytes int64
	Devices               map[string]int
}

var deploymentYAML = template.Must(template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}}).Parse(`---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{json .Name}}
  labels: {{json .Labels}}
spec:
  replicas: {{.Replicas}}
  selector:
    matchLabels: {{json .Labels}}
  template:
    metadata:
      labels: {{json .Labels}}
    spec:
      schedulerName: ` + SchedulerName + `
      containers:
        - name: operator
          image: {{json .Image}}
          resources:
            requests: {cpu: {{.Millicores}}m, memory: {{.Kilobytes}}k}
{{- with .Devices}}
            limits: {{json .}}
{{- end}}
`))

// WriteManifests writes YAML to start from: a Deployment of the image for each operator.
//
// A pod requests its operator's memory demand, and its CPU demand in cores of the host
// where that is least, both with the scenario's margin. A resource whose name has a slash,
// such as nvidia.com/gpu, is requested too. It writes nothing if a name in the scenario cannot be a label.
func WriteManifests(w io.Writer, s *scenario.Scenario, image string) error {
	c, err := newCatalog(s, nil, nil)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	var faults []error
	state, taken := placement.NewState(c.declared.Raised()), make(map[string]bool)
	for _, app := range c.apps {
		faults = append(faults, checkLabel("application", app.Name))
		for _, op := range app.Operators {
			faults = append(faults, checkLabel(app.Name+": operator", op.Name))
			d := newDeployment(state, app.Name, op)
			d.Name, d.Image = objectName(app.Name, op.Name, taken), image
			faults = append(faults, deploymentYAML.Execute(&out, d))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

// newDeployment returns an operator's, without its name and image.
func newDeployment(state *placement.State, application string, op placement.Operator) deployment {
	id := replicas(state.Problem(), application, op.Name)[0] // If one replica is the hottest, it is the first.
	d := deployment{
		Replicas:   op.Replicas,
		Labels:     map[string]string{ApplicationLabel: application, OperatorLabel: op.Name},
		Millicores: int64(math.Ceil(1000 * fewestCores(state, id))),
		Kilobytes:  int64(state.Problem().Operator(id).Memory+999) / 1000,
		Devices:    make(map[string]int),
	}
	for name, count := range op.Resources {
		if strings.Contains(name, "/") {
			d.Devices[name] = count
		}
	}
	return d
}

func checkLabel(what, name string) error {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return nil
	}
	return fmt.Errorf(`%s %q cannot be a label, which has up to 63 letters, digits and, between them, "-", "_" or "."`, what, name)
}

// objectName joins two labels, and adds a hash if that gives no name, or one that is taken.
func objectName(application, operator string, taken map[string]bool) string {
	name := application + "-" + operator
	if taken[name] || len(validation.IsDNS1123Label(name)) > 0 {
		plain := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
		hash := sha256.Sum256([]byte(application + "/" + operator))
		name = fmt.Sprintf("%.54s-%x", plain, hash[:4])
	}
	taken[name] = true
	return name
}

// fewestCores returns the cores that an operator keeps busy on the host that suits it best.
func fewestCores(state *placement.State, op placement.OperatorID) float64 {
	fewest, top := math.Inf(1), state.Problem().Topology()
	for id := range top.Hosts() {
		if !state.Problem().Allows(op, id) {
			continue
		}
		state.Try(func() (keep bool) {
			state.Unassign(op)
			host, before := top.Host(id), state.Load(id).CPU
			state.Assign(op, id)
			fewest = min(fewest, float64((state.Load(id).CPU-before)/host.CPU)*float64(cmp.Or(host.Cores, 1)))
			return false
		})
	}
	if math.IsInf(fewest, 1) {
		return 0
	}
	return fewest
}
