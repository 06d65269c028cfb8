package main

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/edgesched/edgesched/placement"
	"github.com/edgesched/edgesched/placement/scenario"
)

// read reads the scenario and, if there is one, the placement.
func (s settings) read() (*scenario.Scenario, []placement.Assignment, error) {
	world, err := scenario.ReadFile(s.scenario)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.scenario, err)
	}
	for _, note := range world.Notes {
		slog.Warn(note, "scenario", s.scenario)
	}
	if s.margin != nil {
		world.Margin = *s.margin
	}
	if s.placement == "" {
		return world, nil, nil
	}
	file, err := os.Open(s.placement)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	approved, err := scenario.ReadPlacement(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.placement, err)
	}
	return world, approved, nil
}

// reloader returns a function that reads the files again if they have changed since its last reading, or since now.
func (s settings) reloader() func() (*scenario.Scenario, []placement.Assignment, error) {
	read, _ := s.version()
	return func() (*scenario.Scenario, []placement.Assignment, error) {
		// Half of a YAML file can be valid, so wait until the writing has stopped.
		now, writing := s.version()
		if now == read || writing {
			return nil, nil, nil
		}
		read = now
		return s.read()
	}
}

// version tells one content of the files from the next, and whether one has only just been written to.
func (s settings) version() (version string, writing bool) {
	for _, name := range []string{s.scenario, s.placement} {
		// Stat follows links, which is how a mounted ConfigMap changes. A pipe cannot be read again.
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			version += fmt.Sprintln(info.Size(), info.ModTime())
			writing = writing || time.Since(info.ModTime()).Abs() < time.Second/2
		}
	}
	return version, writing
}
