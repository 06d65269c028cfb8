package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

const (
	maxLine = 256 << 20
	example = `{"assignments": [{"application": "…", "operator": "…", "host": "…"}]}`
)

// serve answers every line, empty ones too, so that a client never waits in vain.
func serve(p *placement.Problem, in io.Reader, out io.Writer) error {
	sinksHaveSLAs := slices.ContainsFunc(slices.Collect(p.Applications()), func(app placement.ApplicationID) bool {
		return slices.ContainsFunc(p.Application(app).Operators, func(op placement.Operator) bool { return op.SLA != 0 })
	})
	lines, answers := bufio.NewScanner(in), json.NewEncoder(out) // An answer is one write.
	lines.Buffer(make([]byte, 1<<16), maxLine)
	for number := 1; lines.Scan(); number++ {
		var answer struct {
			Error string `json:"error,omitempty"`
			*score
		}
		assignments, err := parse(lines.Bytes(), p.NumOperators())
		if err == nil {
			answer.score, err = scoreOf(p, assignments, sinksHaveSLAs)
		}
		if err != nil {
			answer.Error = fmt.Sprintf("line %d: %v", number, err)
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
	}
	return lines.Err()
}

// parse leaves a line of a later version than 1 to the reader of placement files.
func parse(line []byte, operators int) ([]placement.Assignment, error) {
	request := struct {
		Version     float64
		Assignments []placement.Assignment
	}{1, make([]placement.Assignment, 0, operators)}
	var wrong *json.UnmarshalTypeError
	switch err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &request); {
	case request.Version != 1:
		return scenario.ReadPlacement(bytes.NewReader(line))
	case slices.ContainsFunc(request.Assignments, func(a placement.Assignment) bool { return a.Setting != placement.Setting{} }):
		return nil, errors.New(`a setting needs "version": 2`)
	case errors.As(err, &wrong):
		return nil, fmt.Errorf("unexpected %s before byte %d; want %s", wrong.Value, wrong.Offset+1, example)
	case err != nil:
		return nil, fmt.Errorf("not one line of JSON: %w", err)
	case len(request.Assignments) == 0 && !bytes.Contains(line, []byte(`"assignments"`)):
		return nil, errors.New("no assignments; want " + example)
	}
	return request.Assignments, nil
}

// writeList gives the names that a request uses. A client cannot always take
// them from the file, which may ask for automatic replicas or be EdgeSimPy's.
func writeList(w io.Writer, p *placement.Problem) error {
	list := struct {
		Hosts     []string   `json:"hosts"`
		Operators []operator `json:"operators"`
	}{[]string{}, []operator{}}
	for host := range p.Topology().Hosts() {
		list.Hosts = append(list.Hosts, p.Topology().Host(host).Name)
	}
	for op := range placement.OperatorID(p.NumOperators()) {
		if info := p.Operator(op); !info.Pinned {
			list.Operators = append(list.Operators, operator{Application: p.Name(info.Application), Operator: info.Name})
		}
	}
	return json.NewEncoder(w).Encode(list)
}
