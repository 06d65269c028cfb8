package scenario

import (
	"errors"
	"io"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario/internal/document"
)

// The placement file. Version 2 added the settings.
type (
	filePlacement struct {
		Version     int              `json:"version"`
		Assignments []fileAssignment `json:"assignments"`
	}
	fileAssignment struct {
		document.Origin
		Application string      `json:"application"`
		Operator    string      `json:"operator"`
		Host        string      `json:"host"`
		Setting     fileSetting `json:"setting,omitzero"`
	}
	fileSetting struct {
		Replicas int      `json:"replicas,omitzero" is:"positive"`
		Count    int      `json:"count,omitzero" is:"positive"`
		Within   duration `json:"within,omitzero"`
	}
)

// ReadPlacement reads a placement file, as JSON or YAML and within the limits of [Read]:
//
//	{"version": 1, "assignments": [{"application": "cam", "operator": "detect", "host": "pole"}]}
//
// It reports mistakes by line and column. Whether the names are those of a
// problem is for [placement.Evaluate] to find.
func ReadPlacement(r io.Reader) ([]placement.Assignment, error) {
	root, err := parseText(r, "")
	if errors.Is(err, ErrXML) || err == nil && root.Field("assignments") == nil {
		err = errors.New(`this is not a placement, which is JSON with "version" and "assignments"`)
	}
	if err != nil {
		return nil, err
	} else if _, err := formatVersion(root, 2); err != nil {
		return nil, err
	}
	var d document.Decoder
	f, placed := document.Decode[filePlacement](&d, root), map[[2]string]bool{}
	for _, a := range f.Assignments {
		key := [2]string{a.Application, a.Operator}
		if placed[key] && a.Application != "" && a.Operator != "" {
			d.Add(a.Node(), "%.80q is given twice", a.Application+"/"+a.Operator)
		}
		if placed[key] = true; f.Version < 2 {
			d.Add(a.Node().Field("setting"), `this needs "version": 2 at the top of the file`)
		}
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return convert[[]placement.Assignment](&f.Assignments, nil), nil
}

// WritePlacement writes a placement file for [ReadPlacement], in version 1 unless an assignment
// has a setting. It takes one line, so that it is also a request to the program evaluate.
func WritePlacement(w io.Writer, assignments []placement.Assignment) error {
	f := filePlacement{1, stated(convert[[]fileAssignment](&assignments, nil))}
	if slices.ContainsFunc(f.Assignments, func(a fileAssignment) bool { return a.Setting != fileSetting{} }) {
		f.Version = 2
	}
	root, err := document.Marshal(&f)
	if err == nil {
		_, err = w.Write(root.JSON(func(*document.Node) bool { return false }))
	}
	return err
}
