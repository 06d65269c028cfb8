package flink

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/edgesched/edgesched/placement"
)

// update sets a field to what was measured, and lists that if it is a change.
func update[T comparable](d *description, owner, name string, field *T, measured T) {
	if *field != measured {
		shown := map[T]string{*field: fmt.Sprint(*field), measured: fmt.Sprint(measured), *new(T): "unset"}
		d.Changes = append(d.Changes, fmt.Sprintf("%s: %s %s → %s", owner, name, shown[*field], shown[measured]))
		*field = measured
	}
}

// mergeInto corrects a known application by the measurement. What only the job has is added, and what only
// the application has stays. If both have such operators, these may be the same under other names, so that is an error.
func (d *description) mergeInto(app placement.Application) (*Measurement, error) {
	job := d.Application
	app.Sources, app.Operators = slices.Clone(app.Sources), slices.Clone(app.Operators)
	names := make(map[string]string) // from the job's to the application's
	var added, unseen []string
	for _, source := range job.Sources {
		i := slices.IndexFunc(app.Sources, func(s placement.Source) bool {
			return label(s.Name, "") == source.Name || len(job.Sources) == 1 && len(app.Sources) == 1
		})
		if i < 0 {
			i, app.Sources, added = len(app.Sources), append(app.Sources, source), append(added, source.Name)
		}
		s := &app.Sources[i]
		names[source.Name] = s.Name
		update(d, s.Name, "rate", &s.Rate, source.Rate)
		update(d, s.Name, "event_size", &s.EventSize, source.EventSize)
	}
	for _, op := range job.Operators {
		i := slices.IndexFunc(app.Operators, func(o placement.Operator) bool { return label(o.Name, "") == op.Name })
		if i < 0 {
			i, app.Operators, added = len(app.Operators), append(app.Operators, op), append(added, op.Name)
		}
		names[op.Name] = app.Operators[i].Name
		d.mergeOperator(&app.Operators[i], op)
	}
	measured := func(name string) bool { return slices.Contains(slices.Collect(maps.Values(names)), name) }
	for _, s := range app.Streams {
		unseen = append(unseen, s.From, s.To)
	}
	unseen = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(unseen, measured))))
	switch {
	case added != nil && unseen != nil:
		return nil, fmt.Errorf("the job has %q where the application %q has %q; give them the same names", added, app.Name, unseen)
	case added != nil:
		d.Changes = append(d.Changes, fmt.Sprintf("%s: %q added", app.Name, added))
	case unseen != nil:
		d.note("%q stay as they are, since they were not seen in the job", unseen)
	}

	streams := slices.Clone(app.Streams)
	for i, s := range job.Streams {
		s.From, s.To = names[s.From], names[s.To]
		if j := slices.IndexFunc(streams, func(old placement.Stream) bool { return old.From == s.From && old.To == s.To }); j >= 0 {
			old, name := streams[j], s.From+" to "+s.To
			streams, s.Buffer = slices.Delete(streams, j, j+1), cmp.Or(old.Buffer, s.Buffer)
			update(d, name, "rate", &old.Rate, 0)
			update(d, name, "share", &old.Share, s.Share)
			update(d, name, "event_size", &old.EventSize, s.EventSize)
		}
		job.Streams[i] = s
	}
	for _, s := range streams {
		isReply := slices.ContainsFunc(app.Sources, func(source placement.Source) bool { return source.Name == s.To })
		if isReply || !measured(s.From) || !measured(s.To) {
			job.Streams = append(job.Streams, s)
		} else {
			d.Changes = append(d.Changes, fmt.Sprintf("%s to %s: removed, since the job has no such stream", s.From, s.To))
		}
	}
	app.Streams = job.Streams
	update(d, app.Name, "sla", &app.SLA, cmp.Or(d.options.SLA, app.SLA))
	if app.Buffer.Every == 0 || d.options.BufferTimeout != nil { // Otherwise it may be the job's own timeout, which cannot be seen.
		update(d, app.Name, "buffer", &app.Buffer.Every, job.Buffer.Every)
		app.Buffer.Size = job.Buffer.Size
	}
	update(d, app.Name, "in_step", &app.Buffer.InStep, d.job.isSlowerInStep(app.Buffer.Every))
	d.Application = app
	return &d.Measurement, nil
}

func (d *description) mergeOperator(op *placement.Operator, measured placement.Operator) {
	if op.Shared != "" || op.Accelerator != "" || len(op.WorkOn) > 0 {
		d.note("%s keeps its work, since it is shared or has work for a kind of host; it was busy for %v MI an event", op.Name, measured.Work)
	} else {
		// The busy time includes what batches cost, which is least if they are full.
		batch := op.Batch.Work / float64(slices.Max(append([]int{1, op.Batch.Count}, op.Choices.Count...)))
		update(d, op.Name, "work", &op.Work, rounded(max(measured.Work-batch, 0)))
	}
	if slices.ContainsFunc(d.Application.Streams, func(s placement.Stream) bool { return s.From == measured.Name }) {
		update(d, op.Name, "selectivity", &op.Selectivity, measured.Selectivity)
		update(d, op.Name, "size_ratio", &op.SizeRatio, measured.SizeRatio)
	}
	if op.Shared == "" {
		update(d, op.Name, "window", &op.Window, cmp.Or(measured.Window, op.Window))
		update(d, op.Name, "spread", &op.Spread, cmp.Or(measured.Spread, op.Spread))
	}
	if replicas := max(measured.Replicas, 1); replicas != cmp.Or(op.Replicas, 1) {
		d.note("%s keeps its replicas, though the job runs it with %d", op.Name, replicas)
	} else if op.Shared == "" {
		update(d, op.Name, "hottest", &op.Hottest, measured.Hottest)
	}
}
