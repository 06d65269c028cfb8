package kubernetes

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// A deployment fills the template. Its text is quoted as JSON, which YAML reads as it is.
type deployment struct {
	*placement.Operator
	demand
	Name, Image string
	Labels      map[string]string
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
{{- if .Devices}}
  strategy: {type: Recreate} # A new pod needs the devices that the old one holds.
{{- end}}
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
{{- if .Batch.Count}}
          env:
            - {name: EDGESCHED_BATCH_COUNT, value: "{{.Batch.Count}}"}
            - {name: EDGESCHED_BATCH_WITHIN, value: "{{.Batch.Within}}"}
{{- end}}
          resources:
            requests: {cpu: {{.Millicores}}m, memory: {{.Kilobytes}}k}
{{- with .Devices}}
            limits: {{json .}}
{{- end}}
{{- with .Others}}
            # Kubernetes has no name for these resources, so only the scheduler counts them: {{json .}}
{{- end}}
`))

// WriteManifests writes YAML to start from: a Deployment of the image for each operator, and one for all
// that are shared. If a placement is given, they have its replicas and batches, and fit on its hosts.
//
// A pod requests the CPU, memory, accelerator and resources that its operator takes, with the scenario's margin, on
// its approved host or else on the host where it takes the fewest cores. An accelerator or resource with a slash in its
// name, such as amd.com/gpu, is requested by that name. Any other accelerator, and the resource gpu, is nvidia.com/gpu.
//
// It writes nothing if a name cannot be a label, or if only some of an operator's replicas are placed on accelerators.
func WriteManifests(w io.Writer, s *scenario.Scenario, image string, approved ...placement.Assignment) error {
	c, err := newConfig(s, nil, Options{Placement: approved})
	if err != nil {
		return err
	}
	var out bytes.Buffer
	var faults []error
	taken, shared := make(map[string]bool), make(map[string]bool)
	for _, app := range c.apps {
		faults = append(faults, checkLabel("application", app.Name))
		for _, op := range app.Operators {
			d := deployment{Operator: &op, Image: image, Labels: map[string]string{ApplicationLabel: app.Name, OperatorLabel: op.Name}}
			switch {
			case op.Shared == "":
				d.Name, faults = objectName(app.Name, op.Name, taken), append(faults, checkLabel(app.Name+": operator", op.Name))
			case shared[op.Shared]:
				continue
			default:
				d.Name, faults = objectName("shared", op.Shared, taken), append(faults, checkLabel("shared operator", op.Shared))
				d.Labels, shared[op.Shared] = map[string]string{SharedLabel: op.Shared}, true
			}
			d.demand, err = c.commonDemand(app.Name, &op)
			faults = append(faults, err, deploymentYAML.Execute(&out, d))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

// commonDemand returns one demand for all of an operator's pods. It is that of the first replica,
// which is the hottest if any is, but no more than any replica takes on its approved node.
func (c *config) commonDemand(application string, op *placement.Operator) (demand, error) {
	ids := replicaIDs(c.declared, application, op.Name)
	common := c.demandOf(op, ids[0])
	for _, id := range ids[1:] {
		if c.approved[id] == "" {
			continue
		}
		own := c.demandOf(op, id)
		if !maps.Equal(own.Devices, common.Devices) {
			return common, fmt.Errorf("%s/%s is placed on different devices at %s and at %s, which one Deployment cannot request; keep it to one kind of host",
				application, op.Name, c.approved[ids[0]], c.approved[id])
		}
		common.Millicores, common.Kilobytes = min(common.Millicores, own.Millicores), min(common.Kilobytes, own.Kilobytes)
	}
	return common, nil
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
